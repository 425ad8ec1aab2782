"""What dsh-tui stores for its user, and where."""
