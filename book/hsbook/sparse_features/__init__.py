"""Chapter 17: the code behind it, and its exercises' checks."""
