"""The book's own code: long runs, published figures, diagrams and the checks of the exercises.

A chapter's code is in the folder of its name. It uses only hsinterp's public names, so you can
repeat all of it on a model of your own.
"""
