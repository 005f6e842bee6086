"""The passes over the rows that lead from a source and the user's choices to a Design and the rows in use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import one_blas_thread
from mlr_core.base.public import Public
from mlr_core.base.values import labels_of
from mlr_core.choices.recipe import Preparing
from mlr_core.data.capabilities import frame_for, require
from mlr_core.data.preparing import candidates, computing, filling, learning
from mlr_core.data.preparing.computing import ComputedTable
from mlr_core.data.preparing.design import Design, DesignColumn
from mlr_core.data.preparing.ledger import FIRST_REASON, HELD_OUT, RowCounts, RowRules
from mlr_core.data.preparing.outcome import outcome_of, with_mixed_references
from mlr_core.data.preparing.rates import RateFitter
from mlr_core.data.preparing.steps import CLEANING, SAMPLING, Stage, Step
from mlr_core.data.preparing.steps.copies import Copies
from mlr_core.data.preparing.steps.singletons import Singletons
from mlr_core.data.preparing.summary import Summary, summed
from mlr_core.data.preparing.survey import Survey, summarise, survey
from mlr_core.data.series import with_order
from mlr_core.data.splitting import Splitter
from mlr_core.reading import Source, Table, check_answered


@dataclass(frozen=True, eq=False)
class Prepared(Public):
    """A source with all that preparing learned from it: the design, the rows in use and what was set aside."""

    _public = "ledger counts set_aside notes"

    source: Source
    choices: Preparing
    design: Design
    rules: RowRules
    counts: RowCounts
    set_aside: dict[str, str]
    """The reason for each column that is set aside."""
    survey: Survey
    notes: tuple[Note, ...]
    rates_fitted_for: tuple[str, ...] | None = None
    """The names of the columns of the model whose rates these are; None if there is no rate to fit."""

    def with_rates_for(self, columns: Sequence[DesignColumn]) -> "Prepared":
        """The same rows with the rates of carry-over and of serial errors fitted for a model of these columns."""
        names = tuple(column.name for column in columns)
        if names == self.rates_fitted_for:
            return self
        prepared = self
        serial = self.choices.serial
        if isinstance(self.source, ComputedTable) and any(each.fits_rate for each in self.source.definitions):
            definitions = self._rate_fitter(columns).carry_over(self.source, serial)
            if definitions != self.source.definitions:
                prepared = _prepare(computing.redefined(self.source, definitions), self.choices)
        design = prepared.design
        if serial and design.series:
            design = design.but(series=design.series.but(serial=prepared._rate_fitter(columns).serial(serial)))
        return replace(prepared, design=design, rates_fitted_for=names)

    def _rate_fitter(self, columns: Sequence[DesignColumn]) -> RateFitter:
        frame = frame_for("time_terms", self.source)
        return RateFitter(self.design, frame, self.rules.used(frame), columns)

    @cached_property
    def ledger(self) -> pd.DataFrame:
        """Every source row by number, with its `status` (used, filled, held out, dropped) and `reason`."""
        return self.rules.ledger(frame_for("ledger", self.source))

    @cached_property
    def learned(self) -> list[str]:
        """What was learned from the rows beyond their levels, in words. If nothing was, folds can share the design."""
        codings = self.design.codings
        happens = {
            "merging rare levels": any(rule.merge_below for rule in self.choices.rules),
            "scaling": any((coding.centre, coding.scale) != (0, 1) for coding in codings),
            "the bounds of predictions": self.choices.bounded,
            "the knots of curves": any(coding.knots for coding in codings),
            "the rates": self.rates_fitted_for is not None,
        }
        return [*filter(None, (step.learned for step in self.rules.steps)), *filter(happens.get, happens)]

    @cached_property
    def copies(self) -> int:
        """How many rows in use are copies of an earlier one. Data beyond memory is not searched for them."""
        if not isinstance(self.source, Table):
            return 0
        frame = self.source.frame
        originals = Splitter.while_preparing(self.choices).originals(frame)
        return 0 if originals is None else self.counts.used - len(pd.unique(originals[self.rules.used(frame)]))

    @property
    def copies_note(self) -> Note | None:
        """The note on the copies among the rows in use, if there are any."""
        if not self.copies:
            return None
        are_copies = "is a copy of an earlier row" if self.copies == 1 else "are copies of earlier rows"
        sentence = (
            f"{self.copies:,} of the {self.counts.used:,} rows in use {are_copies}, which chance does not explain. "
            "Standard errors count each copy as new evidence, so drop any that were entered twice by mistake."
        )
        return Note(sentence, "copies")

    def dropped_rows(self) -> pd.Series:
        """The reason for each dropped row, by row number."""
        if not self.counts.dropped:
            return pd.Series([], index=pd.Index([], name="row"), name="reason", dtype=str)
        dropped: pd.Series = pd.concat(self.source.map(partial(_dropped_rows, self.rules)))
        return dropped

    def test_rows(self) -> pd.DataFrame:
        frame = frame_for("test_share", self.source)
        return frame.take(np.flatnonzero(self.rules.fates(frame) == HELD_OUT))


@one_blas_thread()
def prepare(source: Source, choices: Preparing) -> Prepared:
    """Decide the rows in use and learn the design from them. Without a target, rows and columns are still cleaned."""
    source = computing.with_computed(source, choices)
    choices = with_order(source, choices)
    candidates.check_names(choices, source.kinds)
    if choices.serial:
        require("serial_errors", Stage(source, choices, RowRules().used, {}))
    prepared = _prepare(source, choices)
    has_rates = choices.serial or any(each.fits_rate for each in computing.definitions_in(source))
    return prepared.with_rates_for(prepared.design.columns[:-1]) if has_rates and choices.target else prepared


def _prepare(source: Source, choices: Preparing) -> Prepared:
    """Prepare a source that has its computed columns, at the rates that those have."""
    kinds = source.kinds
    definitions = computing.definitions_in(source)
    rules = training_rules(source, choices)
    source = filling.with_filled_ingredients(source, choices, rules.used)
    surveyed = candidates.columns_to_survey(choices, kinds)
    surveyed += [name for name in filling.ingredient_fills(source, surveyed) if name not in surveyed]
    seen = survey(source, surveyed, choices, rules.used)
    rows = max((each.present + each.blanks for each in seen.columns.values()), default=0)
    if seen.columns and not rows:
        way_out = "no row meets the filter, so loosen it" if choices.where else "exclude fewer rows"
        raise DataError(f"No rows are left to fit; {way_out}.")
    outcome = outcome_of(source, choices, rules.used, seen.columns.get(choices.target or ""))
    rows_with_target = rows if choices.target is None else seen.columns[choices.target].present
    unnamed = candidates.inline_columns(source, choices).difference(candidates.named_columns(choices), choices.roles)
    considered = {name: kind for name, kind in kinds.items() if name not in unnamed}
    from_target = computing.made_from(choices.target, definitions)
    aside = candidates.set_aside(choices, considered, seen, rows_with_target, from_target)
    terms, added_parts = candidates.candidate_terms(choices, source, aside)

    target = [] if choices.target is None else [choices.target]
    modelled = tuple(dict.fromkeys([*target, *(column for term in terms for column in term.columns)]))
    columns = list(dict.fromkeys([*modelled, *choices.roles]))
    check_answered(source, computing.ingredients([*columns, *computing.columns_read(choices)], definitions))
    rules = _learned(CLEANING, rules, Stage(source, choices, rules.used, {}, seen.columns, modelled))

    counts, in_use = _rows_in_use(source, columns, choices, rules, seen)
    _check_rows(source, choices, rules, counts, in_use)
    design, flat = learning.learn_design(source, choices, terms, rules, in_use, outcome)
    design, moved_references = with_mixed_references(design, source, choices, rules.used)
    aside |= flat
    notes = [
        *outcome.notes,
        *moved_references,
        *computing.undefined_notes(source, [name for name, summary in seen.columns.items() if summary.blanks]),
        *aside_notes(aside),
        *added_parts,
        *(note for step in rules.steps for note in step.notes()),
        *filling.apart_notes(source, choices, rules.fills),
        *_dropped_notes(counts),
        *learning.check_references(design, choices, _levels_of_references(source, choices, seen)),
    ]
    if counts.test and isinstance(source, Table):
        categories = [coding.variable.column for coding in design.codings if coding.levels]
        held_out = rules.fates(source.frame) == HELD_OUT
        notes += learning.unseen_notes(design, source.frame.loc[held_out, list(dict.fromkeys(categories))])
    return Prepared(source, choices, design, rules, counts, aside, seen, tuple(notes))


def training_rules(source: Source, choices: Preparing) -> RowRules:
    """The steps that come before any column is looked at: the filter, copies, the test share and exclusions."""
    return _learned(SAMPLING, RowRules(), Stage(source, choices, RowRules().used, {}))


def _learned(steps: Sequence[type[Step]], rules: RowRules, stage: Stage) -> RowRules:
    """The rules with these steps added, each learned from the rows that the earlier ones leave."""
    for step in steps:
        rules = rules.then(step.learn(replace(stage, used=rules.used, fills=rules.fills)))
    return rules


def _rows_in_use(
    source: Source, columns: Sequence[str], choices: Preparing, rules: RowRules, seen: Survey
) -> tuple[RowCounts, dict[str, Summary]]:
    """The count of rows by fate, and the columns' summaries in the rows in use. No pass is made if no row leaves."""
    untouched = not (rules.step(Singletons) and rules.reasons[FIRST_REASON:]) and not (
        rules.fences or choices.weights or any(seen.columns[name].blanks for name in columns)
    )
    all_sampled = rules.held_out is None and not (rules.excluded or rules.step(Copies)) and choices.where is None
    if untouched and columns and all_sampled:
        return RowCounts(seen.columns[columns[0]].present, 0, {}), seen.columns
    parts = list(source.map(partial(_count_block, () if untouched else columns, choices, rules)))
    counts = RowCounts.of(rules, np.sum([by_fate for by_fate, _ in parts], axis=0).tolist())
    return counts, seen.columns if untouched else summed(summaries for _, summaries in parts)


def _count_block(
    columns: Sequence[str], choices: Preparing, rules: RowRules, block: pd.DataFrame
) -> tuple[list[int], dict[str, Summary]]:
    at = rules.used(block)
    by_fate = np.bincount(rules.fates(block), minlength=len(rules.reasons)).tolist()
    return by_fate, {name: summarise(block[name], at, choices, rules.fills.get(name)) for name in columns}


def _dropped_rows(rules: RowRules, block: pd.DataFrame) -> pd.Series:
    fates = rules.fates(block)
    dropped = fates >= FIRST_REASON
    reasons = pd.Categorical(rules.reasons).take(fates[dropped])
    return pd.Series(reasons, index=block.index[dropped].rename("row"), name="reason")


def _check_rows(
    source: Source, choices: Preparing, rules: RowRules, counts: RowCounts, in_use: dict[str, Summary]
) -> None:
    """Refuse rows on which no model can be fitted."""
    if choices.rows_digest is None and (absent := [row for row in rules.excluded if not 1 <= row <= counts.read]):
        raise ChoiceError(f"There is no row {absent[0]} to exclude; the rows are numbered 1 to {counts.read:,}.")
    if not counts.used:
        reason = max(counts.dropped, key=lambda reason: counts.dropped[reason])
        raise DataError(f"No rows are left to fit (most often: {reason}); fill the blanks or set that column aside.")
    if choices.target is not None and in_use[choices.target].constant:
        raise DataError(
            f"The target {text.quoted(choices.target)} is constant in the {text.count(counts.used, 'row')} in use, "
            "so there is nothing to explain; choose another column, or use more rows."
        )
    if choices.weights is not None and in_use[choices.weights].low < 0:
        where = learning.rows_where(source, choices.weights, rules, partial(np.greater, 0))
        raise DataError(f"The weights in {text.quoted(choices.weights)} are negative in {where}; exclude those rows.")


def _levels_of_references(source: Source, choices: Preparing, seen: Survey) -> dict[str, Sequence[str]]:
    """Every level of the columns with a chosen reference, in rows that are excluded or in another fold too."""
    columns = [rule.column for rule in choices.rules if rule.reference is not None and rule.column in seen.columns]
    if isinstance(source, Table):
        return {column: labels_of(source.frame[column]).names for column in columns}
    return {column: list(seen.columns[column].counts) for column in columns}


def aside_notes(aside: dict[str, str]) -> list[Note]:
    """A note for each column that was set aside for a reason, and one for all that the user set aside."""
    chosen = [column for column, reason in aside.items() if reason == candidates.BY_CHOICE]
    notes = [
        Note(f"Set aside {text.quoted(column)}: {reason}.", "set_aside", column)
        for column, reason in aside.items()
        if column not in chosen
    ]
    return [*notes, Note(f"Set aside by choice: {text.names(chosen)}.", "set_aside")] if chosen else notes


def _dropped_notes(counts: RowCounts) -> list[Note]:
    if not counts.dropped:
        return []
    reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in counts.dropped.items())
    return [
        Note(f"Dropped {sum(counts.dropped.values()):,} of {text.count(counts.read, 'row')}: {reasons}.", "dropped")
    ]
