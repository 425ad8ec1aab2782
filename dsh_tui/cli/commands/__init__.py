"""The table of commands, and a module for each few of them."""
