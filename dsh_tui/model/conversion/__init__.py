"""The rules by which DSH 0.2.1 refuses to convert a log of format 0 to 3.

They are far stricter than what can be read, and need every key of every event. So they work on
plain JSON, and only when someone asks why DSH will not open a log.
"""
