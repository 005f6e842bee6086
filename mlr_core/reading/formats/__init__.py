"""Each file format, turned into a `Grid` of cells as typed."""
