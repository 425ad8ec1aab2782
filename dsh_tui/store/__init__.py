"""The disk: DSH's logs, which are only read, and our own rewrites, drafts and cache."""
