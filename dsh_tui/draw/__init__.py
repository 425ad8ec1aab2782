"""Lines of styled text that the screen and the command line both show."""
