"""Multiple linear regression from one pass over the rows."""
