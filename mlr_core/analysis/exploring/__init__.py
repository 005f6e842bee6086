"""A look at the data before any model: columns, blanks, outliers, correlations and the cleaned table."""
