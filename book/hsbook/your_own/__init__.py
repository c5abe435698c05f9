"""Chapter 13: the code behind it, and its exercises' checks."""
