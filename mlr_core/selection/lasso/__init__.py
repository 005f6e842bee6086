"""The group lasso as a selector of terms: its path, its solver, and the splits that choose the penalty."""
