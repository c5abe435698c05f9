"""Opening the encoders that transformers saves, from the Hugging Face Hub or from a folder."""
