"""Forecasts of a series: its future rows (`future`), the paths through them (`paths`), and what spend brought."""
