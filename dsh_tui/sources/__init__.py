"""DSH's data, which is only read."""
