"""A fitted model without its data: the fit itself, its tables and equation, and the checks of its assumptions."""
