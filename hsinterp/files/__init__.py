"""Reading users' files of posts, as people and spreadsheets really save them.

Text formats need no heavy library, so that streaming one starts quickly.
"""
