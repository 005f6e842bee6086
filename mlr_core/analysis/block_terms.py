"""Blocks of predictors as a user gives them, turned into a recipe's terms and blocks."""

from collections.abc import Iterable

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.choices.recipe import Recipe
from mlr_core.choices.recipe.reading import Kinds
from mlr_core.data.preparing.formula import parse_term


def with_blocks(recipe: Recipe, blocks: Iterable[Iterable[str]], kinds: Kinds) -> Recipe:
    """The recipe whose terms enter in these blocks. Unless it lists its terms already, the blocks are all of them."""
    if isinstance(blocks, str):
        raise ChoiceError("Give the blocks as lists of terms, such as [['age', 'sex'], ['stress']].")
    listed = recipe.preparing.terms is not None
    known = {frozenset(term.parts): term for term in recipe.preparing.named_terms}
    seen = set()
    names = []
    for block in blocks:
        terms = [parse_term(name, kinds) for name in ([block] if isinstance(block, str) else block)]
        if not terms:
            raise ChoiceError("A block has no terms; give it some, or leave it out.")
        for term in terms:
            parts = frozenset(term.parts)
            if parts in seen:
                raise ChoiceError(f"{text.quoted(term.name)} can enter only once; keep it in one block.")
            if listed and parts not in known:
                raise ChoiceError(f"{text.quoted(term.name)} is in a block but not among the terms; add it to those.")
            seen.add(parts)
            known.setdefault(parts, term)
        names.append(tuple(known[frozenset(term.parts)].name for term in terms))
    if names and not listed:
        recipe = recipe.with_preparing(terms=tuple(known.values()), extra_terms=())
    return recipe.with_modelling(blocks=tuple(names))
