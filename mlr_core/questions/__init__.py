"""What can be asked of a fitted model. Every answer is a grid of cases and a linear combination of its rows."""
