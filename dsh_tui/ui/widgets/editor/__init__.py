"""The inline editor."""
