"""Chapter 8: the code behind it, and its exercises' checks."""
