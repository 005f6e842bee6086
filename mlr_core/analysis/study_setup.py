"""From the data and the keywords that a `Study` is given to its source and its recipe."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

import pandas as pd

from mlr_core import reading
from mlr_core.analysis.block_terms import with_blocks
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError
from mlr_core.base.limits import MAX_FILE_BYTES
from mlr_core.base.notes import Note
from mlr_core.base.values import label_of
from mlr_core.choices.recipe import Computed, Modelling, Preparing, Recipe
from mlr_core.data.partitions import FileBlocks, is_large
from mlr_core.data.preparing import Design, candidates, prepare
from mlr_core.data.preparing.computing import with_computed
from mlr_core.data.preparing.formula import Formula, parse_term, read_formula
from mlr_core.data.series import with_order
from mlr_core.model.fitting.named_dummies import with_named_dummies
from mlr_core.reading import Frame, Source, Table, as_pandas

Data = Source | Frame | Mapping[str, Any] | str | os.PathLike[str]


class Setup:
    """A study's data as a `source`, and its keywords as a `recipe`. `Study` describes the keywords."""

    def __init__(
        self,
        data: Data,
        recipe: Recipe | None,
        *,
        target: str | None = None,
        terms: Iterable[str] | None = None,
        formula: str | None = None,
        blocks: Iterable[Iterable[str]] | None = None,
        compute: Mapping[str, str] | None = None,
        categorical: Iterable[str] = (),
        reference: Mapping[str, object] | None = None,
        exclude_rows: Iterable[int] = (),
        **options: Any,
    ) -> None:
        recipe = recipe or Recipe()
        self.source = _as_source(data, recipe)
        if formula is not None:  # it states the whole model, whatever terms the recipe had added or switched off
            recipe = recipe.with_preparing(extra_terms=()).with_modelling(off=())
        if options.get("order") == "none" and "none" not in self.source.kinds:
            options |= {"order": None, "find_order": False}
        recipe = _with_options(recipe, options)
        if self.source.reading != recipe.reading:
            recipe = recipe.but(reading=self.source.reading)
        if compute:
            defined = (Computed.of(name=name, expression=expression) for name, expression in compute.items())
            recipe = recipe.with_preparing(compute=tuple(defined))
        self.source = with_computed(self.source, recipe.preparing)
        for column in names_in(categorical):
            recipe = recipe.with_rule(column, categorical=True)
        recipe = self._with_dates_as_categories(recipe)
        for column, level in (reference or {}).items():
            recipe = recipe.with_rule(column, reference=str(level))
        rows = tuple(sorted(set(exclude_rows)))
        if rows:
            recipe = recipe.with_preparing(excluded_rows=rows, rows_digest=None)
        if target is not None:
            recipe = recipe.with_preparing(target=target)
        if terms is not None:
            recipe = recipe.with_preparing(terms=tuple(parse_term(name, self.source.kinds) for name in names_in(terms)))
        self.passed_over: dict[str, str] = {}
        """The columns that a formula's `.` left out, with the reasons."""
        self.dummy_notes: list[Note] = []
        self.parsed_formula: Formula | None = None
        """The formula as it was read, if one was given."""
        if formula is not None:
            if target is not None or terms is not None:
                raise ChoiceError("A formula names the target and the terms itself; give one or the other.")
            recipe = self._with_dates_as_categories(self._with_formula(recipe, formula))
        if blocks is not None:
            recipe = with_blocks(recipe, blocks, self.source.kinds)
        self.source = with_computed(self.source, recipe.preparing)
        candidates.check_names(recipe.preparing, self.source.kinds)
        ordered = with_order(self.source, recipe.preparing)
        self.recipe = recipe if ordered is recipe.preparing else recipe.but(preparing=ordered)

    def _with_dates_as_categories(self, recipe: Recipe) -> Recipe:
        """Read the source again where a category was asked for and its cells, such as 05-10-15, passed for dates."""
        asked = [rule.column for rule in recipe.preparing.rules if rule.categorical]
        dates = [column for column in asked if self.source.kinds.get(column) == "date"]
        if not dates or recipe.reading.first_edition:
            return recipe
        for column in dates:
            if any(computed.name == column for computed in recipe.preparing.compute):
                raise ChoiceError(f"{text.quoted(column)} is a computed date; use its year, month or weekday.")
            recipe = recipe.but(reading=recipe.reading.with_kind(column, "category"))
            recipe = recipe.with_rule(column, categorical=False)
        self.source = with_computed(self.source.reread(recipe.reading), recipe.preparing)
        return recipe

    def _with_formula(self, recipe: Recipe, formula: str) -> Recipe:
        """The recipe with the target and the terms that a formula states."""

        def usable(target: str) -> list[str]:
            everything = prepare(self.source, recipe.preparing.but(target=target, terms=None))
            self.passed_over = dict(everything.set_aside)
            return everything.design.modelled

        def design_for(choices: Recipe) -> Design:
            setup = Setup(self.source, choices)
            return prepare(setup.source, setup.recipe.preparing).design

        self.parsed_formula = read_formula(recipe, formula, self.source.kinds, usable)
        written = self.parsed_formula.recipe
        if self.parsed_formula.names_dummies:
            written, self.dummy_notes = with_named_dummies(written, self.parsed_formula.tokens, design_for)
        for column in candidates.named_columns(written.preparing):
            self.passed_over.pop(column, None)
        return written


def _as_source(given: Data, recipe: Recipe) -> Source:
    data = _frame_of(given) if isinstance(given, Mapping) else as_pandas(given)
    if isinstance(data, pd.DataFrame):
        return Table.from_frame(data, reading=recipe.reading)
    if isinstance(data, str | os.PathLike):
        if is_large(data, MAX_FILE_BYTES):
            return FileBlocks(data, recipe.reading)
        return reading.read(data, recipe.reading)
    if hasattr(data, "to_delayed"):
        from mlr_core.data.partitions.cluster import DaskBlocks

        return DaskBlocks(data, recipe.reading)
    if not hasattr(data, "kinds"):
        raise ChoiceError(
            f"A study needs a Table, a path, or a frame of pandas, Polars, Arrow or DuckDB, not {type(data).__name__}."
        )
    return cast(Source, data)


def _frame_of(columns: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(dict(columns))
    except ValueError:
        raise ChoiceError("A dict of columns needs a list for each, all equally long.") from None


def names_in(names: Iterable[str]) -> list[str]:
    """The names as a list. A single string counts as one name."""
    return [names] if isinstance(names, str) else list(names)


def _with_options(recipe: Recipe, options: dict[str, Any]) -> Recipe:
    """The recipe with `Study`'s keyword options set, each in the part of the recipe that has such a field."""
    preparing = {name: options.pop(name) for name in Preparing.model_fields if name in options}
    modelling = {name: options.pop(name) for name in Modelling.model_fields if name in options}
    if "off" in modelling:
        modelling["off"] = tuple(names_in(modelling["off"]))
    if preparing.get("event") is not None:
        preparing["event"] = label_of(preparing["event"])
    if "absorb" in preparing:
        preparing["absorb"] = tuple(dict.fromkeys(names_in(preparing["absorb"] or ())))
    if preparing.get("cluster") is not None:
        first, second, *more = (*names_in(preparing["cluster"]), None, None)
        if any(more):
            raise ChoiceError("Errors can be clustered by one column or two; leave the others out.")
        preparing |= {"cluster": first, "second_cluster": second}
        modelling.setdefault("se", "cluster")
    if not preparing and not modelling:
        return recipe
    return recipe.with_preparing(**preparing).with_modelling(**modelling)
