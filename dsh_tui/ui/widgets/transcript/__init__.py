"""The pane that shows a turn."""
