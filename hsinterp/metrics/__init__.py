"""Scoring models and their explanations. Both kinds of measure share the intervals."""
