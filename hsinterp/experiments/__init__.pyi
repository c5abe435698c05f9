from .results import book_code, load_result
from .runner import Experiment
from .trained import compute_once, keep_as, train_once

__all__ = ["Experiment", "book_code", "compute_once", "keep_as", "load_result", "train_once"]
