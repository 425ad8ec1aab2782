"""Bytes to events. Nothing here opens a file."""
