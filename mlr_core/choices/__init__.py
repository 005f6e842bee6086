"""Everything a user can decide, as values: the recipe, its terms, their transforms and expressions, and labels."""
