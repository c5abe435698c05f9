"""Where in a network the difference between two texts turns the answer."""
