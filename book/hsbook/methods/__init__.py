"""Chapter 10: the code behind it, and its exercises' checks."""
