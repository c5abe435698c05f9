"""Measures of a model and of its explanations, each with a 95% interval where one is possible.

``ERROR_KINDS`` maps each of Wang's four kinds of error to the rule that finds it, in words.
``HARMLESS_SENTENCE`` is what :func:`evasion` appends.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
