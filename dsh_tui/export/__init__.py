"""A branch or a whole conversation as a document, in Markdown, HTML or JSON."""
