"""Chapter 3: the code behind it, and its exercises' checks."""
