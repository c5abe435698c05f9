"""Word vectors from a GloVe or word2vec text file, which may be compressed."""

from pathlib import Path

import numpy as np

from hsinterp.errors import InputError
from hsinterp.files.decoding import read_lines
from hsinterp.text.vocabulary import Vocabulary


def text_file_vectors(vocabulary: Vocabulary, path: Path) -> dict[str, np.ndarray]:
    """The vocabulary's rows of a GloVe or word2vec text file: a word, then its numbers."""
    if not path.is_file():
        raise InputError(f"Embeddings are 'minilm', 'random' or a file, and {path} is no file.")
    advice = "A GloVe or word2vec text file has a word and its numbers on each line."
    found: dict[str, np.ndarray] = {}
    size = 0
    # word2vec cuts long words in the middle of a character, so published files have bad bytes.
    for number, line in enumerate(read_lines(path, replace_bad_bytes=True), start=1):
        # Not `split()`: some published words are themselves exotic spaces.
        fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
        is_header = not size and len(fields) == 2 and "".join(fields).isdigit()
        if not fields or is_header:
            continue
        size = size or len(fields) - 1
        if size == 0 or len(fields) <= size:
            raise InputError(f"Line {number} of {path} has too few numbers. {advice}")
        word = " ".join(fields[:-size])
        # The lower-case row wins, since that is the form in the vocabulary.
        if word.lower() in vocabulary and (word in vocabulary or word.lower() not in found):
            found[word.lower()] = _numbers(fields[-size:], f"Line {number} of {path}", advice)
    if not found:
        raise InputError(f"{path} has a vector for none of the corpus's words. {advice}")
    return found


def _numbers(fields: list[str], place: str, advice: str) -> np.ndarray:
    try:
        return np.asarray_chkfinite(fields, dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{place} holds something that is not a number. {advice}") from error
