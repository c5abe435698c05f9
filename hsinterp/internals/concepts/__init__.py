"""Whether a model knows a concept, whether it uses it, and how to take it away."""
