"""Chapter 16: the code behind it, and its exercises' checks."""
