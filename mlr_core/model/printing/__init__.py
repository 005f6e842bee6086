"""A fit as finished text: its equation, tables and footnotes."""
