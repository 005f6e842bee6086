"""Each file format, turned into a `CellGrid` of cells as typed."""
