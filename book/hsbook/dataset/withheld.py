"""The tweets that are never displayed."""

# Tweets that the book would show, and that name an account or a private person in a way that no
# rule of masking can tell from an ordinary word. They count in every figure, and are not displayed.
WITHHELD = frozenset({808, 923, 3700, 7498, 9650, 10476, 13600, 19428, 21986, 22901, 24444, 24780})
