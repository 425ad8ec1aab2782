"""What turns did to a project's files, and how that is undone and redone."""
