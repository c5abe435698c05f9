"""Chapter 4: the code behind it, and its exercises' checks."""
