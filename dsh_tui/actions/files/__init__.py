"""The actions on a project's files."""
