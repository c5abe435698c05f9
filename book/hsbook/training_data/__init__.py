"""Chapter 18: the code behind it, and its exercises' checks."""
