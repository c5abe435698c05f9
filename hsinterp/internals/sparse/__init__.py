"""Rewriting a site's vectors as sums of a few features."""
