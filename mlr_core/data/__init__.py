"""From a table and the user's choices to the rows in use and the columns of the design matrix."""
