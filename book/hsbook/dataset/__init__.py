"""Chapter 1: the code behind it, and its exercises' checks."""
