"""Results in, Plotly figures out. `theme` holds what they share."""
