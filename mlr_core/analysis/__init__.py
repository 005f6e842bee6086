"""A model together with its data: `Study` and `Model`, exploring the rows, and the searches for better terms."""
