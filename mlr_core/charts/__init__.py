"""Plotly figures of the library's results, a module for each topic. `theme` holds the look that they share."""
