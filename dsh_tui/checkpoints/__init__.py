"""Recording a project's files in a store of our own, and moving them."""
