from .masking import is_slur, mask, mask_slurs
from .plain_words import plain_text
from .tokens import Texts, as_posts

__all__ = ["Texts", "as_posts", "is_slur", "mask", "mask_slurs", "plain_text"]
