"""Two short cuts that hold only for the CNN-GRU. No method's result depends on them.

``incremental`` occludes a token by recomputing only what it can reach, and :func:`affine_site`
saves integrated gradients most of its arithmetic.
"""

from typing import Any

from hsinterp.models.networks.cnn_gru import CNNGRU


def affine_site(network: Any) -> str | None:
    """A site that is an affine function of the embeddings, and through which all of them flow.

    It maps a straight path to a straight path, so what comes before it need not run at every step.
    """
    return "convolution" if type(network) is CNNGRU else None
