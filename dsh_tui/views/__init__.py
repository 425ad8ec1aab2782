"""What both the screen and the command line show."""
