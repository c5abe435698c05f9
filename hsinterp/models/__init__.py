"""Networks, and the classifier that gives one a tokeniser and labels.

The public names are for building a network of your own, or running one by hand.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
