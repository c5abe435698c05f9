"""What Vijayaraghavan, Larochelle and Roy (2019) report, to set beside our results."""

import pandas as pd

_ROWS = {
    "lr": ("LR", 0.53, 0.72),
    "svm": ("SVM", 0.563, 0.729),
    "cnn-char": ("CNN-Char", 0.735, 0.866),
    "bigru-char-attn": ("BiGRU+Char+Attn", 0.744, 0.864),
    "cnn-word": ("CNN-Word", 0.658, 0.788),
    "bigru-attn": ("BiGRU+Attn", 0.683, 0.801),
    "bilstm-2dcnn": ("BiLSTM-2DCNN", 0.661, 0.795),
    "cnn-char-ff": ("CNN-Char+FF", 0.760, 0.879),
    "bigru-char-attn-ff": ("BiGRU+Char+Attn+FF", 0.784, 0.90),
}
# The paper's "F1 (Overall)" is set beside our macro-F1. It does not say how it averages.
TABLE_2 = pd.DataFrame([row[1:] for row in _ROWS.values()], list(_ROWS), ["hate F1", "macro-F1"])
TABLE_4 = {"bigru-char-attn": 0.52, "bigru-char-attn-ff": 0.76}
MODEL_NAMES = {name: row[0] for name, row in _ROWS.items()} | {
    "bigru-attn/augmented": "BiGRU+Attn, with copies",
    "lr/text": "LR, text only",
    "minilm": "MiniLM+Attn",
    "minilm-ff": "MiniLM+Attn+FF",
}
