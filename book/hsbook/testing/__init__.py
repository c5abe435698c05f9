"""Chapter 11: the code behind it, and its exercises' checks."""
