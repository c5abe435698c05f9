"""Chapter 5: the code behind it, and its exercises' checks."""
