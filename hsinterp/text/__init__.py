"""From a string to tokens, ids and padded batches, and back to something safe to display.

``Texts`` is the type of an argument that takes one text, several, or a table.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
