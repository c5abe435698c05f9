"""Scoring the rows of a training set: which taught an answer, and which may be mislabelled."""
