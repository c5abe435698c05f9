"""Chapter 6: the code behind it, and its exercises' checks."""
