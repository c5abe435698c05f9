from .attention_rollout import rolled_out, rollout
from .concepts.probing import probe_accuracy
from .sparse.autoencoder import Dictionary, random_dictionary, sparse_codes, train_dictionary
from .training_rows.tracing import head_influence
from .vectors import mean_activations, token_activations

__all__ = [
    "Dictionary",
    "head_influence",
    "mean_activations",
    "probe_accuracy",
    "random_dictionary",
    "rolled_out",
    "rollout",
    "sparse_codes",
    "token_activations",
    "train_dictionary",
]
