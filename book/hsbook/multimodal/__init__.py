"""Chapter 7: the code behind it, and its exercises' checks."""
