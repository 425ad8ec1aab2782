"""A sample home, written by real DSH against an offline scripted model."""
