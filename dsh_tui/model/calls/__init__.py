"""Tool calls, and what they did to files."""
