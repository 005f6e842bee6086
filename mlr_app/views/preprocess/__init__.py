"""The tabs of the Preprocess page."""
