"""The book's own code: long runs, published figures, diagrams and the checks of the exercises.

A chapter's code is in the folder of its name. It uses only hsinterp's public names, so you can
repeat all of it on a model of your own.
"""

from hsinterp.experiments import book_code

# Wherever this file was found, the rest comes from the copy of the book that you are working in.
__path__ = [str(book_code())]
