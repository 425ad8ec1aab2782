"""Running a prompt: branch, truncate, send, and all that they share."""
