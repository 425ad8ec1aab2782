"""Browse DeepSeek Harness conversations as a tree, and change any point of them."""

__version__ = "0.5.0"
