"""Chapter 12: the code behind it, and its exercises' checks."""
