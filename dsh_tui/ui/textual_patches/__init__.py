"""The only place that touches private parts of Textual."""
