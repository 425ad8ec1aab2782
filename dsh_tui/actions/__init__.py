"""Each action, written once for the screen and the command line."""
