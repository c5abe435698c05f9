"""Chapter 9: the code behind it, and its exercises' checks."""
