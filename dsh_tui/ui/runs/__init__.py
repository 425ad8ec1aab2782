"""Runs on the screen: handing text over, waiting, and putting their questions."""
