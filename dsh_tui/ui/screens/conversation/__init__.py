"""The screen of one conversation."""
