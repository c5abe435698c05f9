"""The values inside a network: reading and editing them, and all that is learnt from them.

The public names are the steps under ``probe``, ``influence`` and ``sparse_features``, which work on
plain arrays, and attention rollout.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
