import jax
from flax import nnx

from hsinterp.models.architectures import Blueprint
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.weights import weight_shapes


def test_a_transformers_outline_has_each_layer_of_its_own_kind_and_with_its_own_weights():
    layers = [{"window": 4}, {"mlp_size": 6}, {"window": 4}]
    options = {"size": 4, "heads": 2, "mlp_size": 8, "lora_rank": 1, "layers": layers}
    sizes = {"vocabulary_size": 5, "classes": 2}
    outline = Blueprint.complete("transformer", options).outline(**sizes)
    traced = nnx.eval_shape(lambda: Transformer(**sizes, **options, rngs=nnx.Rngs(0)))
    assert jax.tree.structure(outline) == jax.tree.structure(traced)
    assert weight_shapes(outline) == weight_shapes(traced)
    assert [layer.settings.window for layer in outline.layers] == [4, None, 4]
