"""Chapter 14: the code behind it, and its exercises' checks."""
