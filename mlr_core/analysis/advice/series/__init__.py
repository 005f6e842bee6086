"""Advice on a series, where rows are not independent and so terms are compared by their likelihood.

`scoring` compares models under any serial errors, and `options` lists the terms to try. `search` is the automatic
search among them, and `changes` gives single changes, for suggestions and remedies.
"""
