"""Chapter 15: the code behind it, and its exercises' checks."""
