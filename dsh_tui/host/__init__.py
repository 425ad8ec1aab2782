"""Starting DSH, and talking to the bridge inside it."""
