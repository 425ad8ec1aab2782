"""Finding what is wrong. It changes nothing."""
