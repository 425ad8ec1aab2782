"""Sessions that DSH keeps as JSONL files."""
