"""Train hate speech classifiers, explain them, and test the explanations.

``METHOD_NAMES`` lists the methods that :func:`attribute` takes.

>>> import hsinterp
>>> hsinterp.occlusion(hsinterp.load(), "what a lovely day").label
'not hate'
"""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that `--help` needs no JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
