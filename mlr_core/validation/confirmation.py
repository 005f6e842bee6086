"""Confirmation: the chosen terms, fitted afresh on held-out rows that had no say in choosing them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.analysis.study import Study
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, DataError, TooFewRowsError
from mlr_core.base.notes import Note
from mlr_core.base.public import Shown
from mlr_core.base.values import numbers_of
from mlr_core.choices.recipe.digest import digest_of
from mlr_core.data import capabilities
from mlr_core.data.preparing import Coding, Design, Encoder, Prepared
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.data.preparing.ledger import HELD_OUT
from mlr_core.data.preparing.steps import Fences, HoldOut
from mlr_core.model.fitting import TermPool
from mlr_core.validation import holding_out
from mlr_core.validation.replay import Replay
from mlr_core.validation.term_estimates import term_estimates

NO_TEST_SHARE = "Confirmation needs rows that took no part in choosing the terms; set a test share first."


@dataclass(frozen=True, eq=False, repr=False)
class Confirmation(Shown):
    """The chosen terms' estimates and tests on the held-out rows, beside those on the training rows.

    Attributes
    ----------
    table : DataFrame
        The estimates and tests on the held-out rows, with training_estimate, training_p and confirmed.
    model : Model
        The chosen terms, fitted on the held-out rows.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> study = mlr.Study(mlr.samples.startups(), "Profit", terms=["R&D Spend"], test_size=0.3)
    >>> mlr.validation.confirm(study).table.confirmed.tolist()
    [True]
    """

    _public = "table model valid sentence method notes"

    table: pd.DataFrame
    model: Model
    chosen: Model
    """The chosen terms, fitted on the training rows."""
    spoiled: str | None
    """Why these p-values are optimistic, if they are."""
    notes: tuple[Note, ...]

    @property
    def valid(self) -> bool:
        """Whether the held-out rows had no say in the model, so that their p-values can be trusted."""
        return self.spoiled is None

    @property
    def sentence(self) -> str:
        """The verdict in words: which terms are confirmed, and whether the p-values are valid."""
        whole = self.table[self.table.whole]
        confirmed = whole.term[whole.confirmed]
        others = whole.term[~whole.confirmed]
        start = f"On {text.count(self.model.n, 'held-out row')}"
        if not len(whole):
            return "The model has no term to confirm."
        if whole.p.isna().all():
            return f"{start}, no term can be tested."
        if not len(confirmed):
            found = f"{start}, no term is confirmed."
        elif not len(others):
            found = f"{start}, every term is confirmed."
        else:
            yes, no = text.names(confirmed, most=4), text.names(others, most=4)
            found = f"{start}, confirmed: {yes}; not confirmed: {no}."
        if self.spoiled:
            return f"{found} These p-values are optimistic: {self.spoiled}."
        return f"{found} These p-values are valid, as long as the model is not changed after seeing them."

    @property
    def method(self) -> str:
        """How the figures were reached, in words."""
        level = text.number(self.model.recipe.modelling.alpha)
        return (
            f"Refitted on the test share alone, with {self.model.covariance.label}. Confirmed means p < {level} with "
            "the same sign; few rows can miss a real effect."
        )


def confirm(study: Study) -> Confirmation:
    """Refit the study's terms on its test share alone.

    Whoever shows the result should go on with `after_look(study.recipe)`, so that a second look is known as one.

    Parameters
    ----------
    study : Study
        A study with a `test_size`.

    Returns
    -------
    Confirmation

    Examples
    --------
    >>> import mlr_core as mlr
    >>> mlr.validation.confirm(mlr.Study(mlr.samples.startups(), "Profit", test_size=0.3)).valid
    True
    """
    capabilities.require("confirmation", study)
    if study.recipe.preparing.test_size is None:
        raise ChoiceError(NO_TEST_SHARE)
    chosen = study.model
    refitted = _on_test_rows(study, chosen)
    table = term_estimates(refitted, like=chosen)
    training = term_estimates(chosen)
    # A term of several columns has no one estimate, and its NaN passes as the same sign.
    same_sign = ~(table.estimate * training.estimate < 0)
    confirmed = (table.p < study.recipe.modelling.alpha) & same_sign
    table = table.assign(training_estimate=training.estimate, training_p=training.p, confirmed=confirmed)
    notes = []
    if unusable := study.prepared.counts.test - refitted.n:
        rows = text.count(unusable, "held-out row")
        notes.append(Note(f"Left out {rows} with a level or value that the model cannot use.", code="unscored"))
    if untested := list(table.index[table.p.isna()]):
        sentence = f"The held-out rows cannot test {text.names(untested)}; a level may have few rows or none there."
        notes.append(Note(sentence, code="untested"))
    return Confirmation(table, refitted, chosen, _why_spoiled(study), tuple(notes))


def _on_test_rows(study: Study, chosen: Model) -> Model:
    """Fit the chosen terms to the test rows, filled and coded as in training. No test row is removed as an outlier."""
    prepared = _test_rows_in_use(study.prepared, chosen.own_design)
    recipe = chosen.recipe.with_modelling(search=None, by_hand=False, solver="exact")
    try:
        return Model.of(TermPool.of_prepared(prepared, recipe))
    except TooFewRowsError:
        coefficients = text.count(len(chosen.columns), "coefficient")
        raise TooFewRowsError(f"The held-out rows are too few to fit {coefficients}; hold out more.") from None


def _test_rows_in_use(prepared: Prepared, design: Design) -> Prepared:
    """Return the prepared data with the test rows that this design can code as its rows in use."""
    frame = capabilities.frame_for("confirmation", prepared.source)
    at = np.flatnonzero(prepared.rules.fates(frame) == HELD_OUT)
    used = np.zeros(len(frame), dtype=bool)
    for place, piece in Encoder(design, frame, design.columns).pieces(at):
        used[at[place]] = np.isfinite(piece).all(axis=1)
    if design.weights:
        used &= numbers_of(frame[design.weights]) > 0
    if not used.any():
        raise DataError("Every held-out row has a level that the training rows lack; switch that term off.")
    if np.ptp(design.target_values(frame)[used]) == 0:
        raise DataError("The target does not vary in the held-out rows that the model can use; hold out more.")

    def recounted(coding: Coding) -> Coding:
        """Count the levels in the test rows, since those counts decide whether a robust test is withheld."""
        codes = coded_values(design, coding, frame)[used].astype(np.intp)
        return coding.but(counts=np.bincount(codes, minlength=len(coding.levels)).tolist())

    design = design.but(codings=[recounted(coding) if coding.levels else coding for coding in design.codings])
    rules = prepared.rules.without(HoldOut, Fences).then(HoldOut(~used))
    return replace(prepared, design=design, rules=rules)


def _why_spoiled(study: Study) -> str | None:
    """Say how the held-out rows had a say in the model, or return None if they had none."""
    modelling = study.recipe.modelling
    if modelling.confirmed == holding_out.SWITCHED_BEFORE_SPLIT:
        return "terms were switched by hand before these rows were held out, so the rows had a say"
    if modelling.confirmed not in (None, digest_of(study.recipe)):
        return "the model or the split was changed after held-out p-values had been seen"
    replay = Replay(study, "Confirmation", tests=False)
    if not modelling.by_hand and replay.chosen_terms(study) != study.current_terms:
        return "the search chooses other terms on these training rows, so it ran on other rows or under other choices"
    return None
