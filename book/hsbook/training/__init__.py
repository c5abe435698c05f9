"""Chapter 2: the code behind it, and its exercises' checks."""
