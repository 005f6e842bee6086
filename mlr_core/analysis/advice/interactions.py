"""The moves that bring two or three inputs together: interactions, products and ratios."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice

from mlr_core.analysis.advice.features import (
    Feature,
    SearchTerm,
    as_feature,
    main_effects_among,
    own_features,
    product_of,
    width_of,
)
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.products import likely_ratios, pieces_of
from mlr_core.analysis.advice.screening import likely_pairs
from mlr_core.base.values import Floats

_MIN_ROWS_PER_INTERACTION_COLUMN = 6
_MAX_INTERACTION_WIDTH = 70
_MAX_WIDTH_TO_EXTEND = 9
"""A two-way interaction of at most this many columns can be crossed with a third feature."""
# Inputs that are not in the model are screened for interactions only within these limits on their design columns.
_MAX_UNUSED_WIDTH = 5
_MAX_UNUSED_COLUMNS = 12
_MAX_UNUSED_COLUMNS_IF_THOROUGH = 120
_MAX_INPUTS_FOR_PRODUCTS = 30

# These limit how many of the candidates that screening puts first get an exact test in one round.
_MAX_INTERACTIONS_TO_EXTEND = 4
_MAX_INTERACTIONS = 24
_MAX_PIECE_INTERACTIONS = 16
_MAX_TOTAL_INTERACTION_WIDTH = 240


def is_narrow_enough(term: SearchTerm, rows: int) -> bool:
    """Return whether there are enough rows for a term's design columns. Only an interaction can have too many."""
    return len(term) == 1 or width_of(term) <= min(rows / _MIN_ROWS_PER_INTERACTION_COLUMN, _MAX_INTERACTION_WIDTH)


class InteractionMoves:
    """Lists the likeliest moves from one fit that involve several inputs.

    A `thorough` list also looks among many unused inputs for an interaction whose parts do not matter alone, and among
    the pieces of the inputs in use.
    """

    def __init__(
        self, fit: SearchFit, inputs: Mapping[str, InputForms], locked: Collection[SearchTerm], thorough: bool
    ) -> None:
        self._fit = fit
        self._inputs = inputs
        self._locked = locked
        self._thorough = thorough
        self._present = frozenset(fit.terms)
        self._features = own_features(fit.terms, inputs)
        self._main_effects = main_effects_among(self._features)
        self._with_other_forms = {feature.inputs[0] for feature in self._features if feature.kind == "other"}
        """The inputs that are in the model in a form of the user's own, such as a power."""

    def moves(self) -> Iterator[Move | None]:
        """Yield the moves, with None in place of any that cannot be made."""
        yield from self._interaction_moves()
        yield from self._ratio_moves()
        if self._thorough:
            yield from islice(self._piece_moves(), _MAX_PIECE_INTERACTIONS)
            yield from self._narrowing_moves()

    def _forms_of(self, feature: Feature) -> InputForms:
        return self._inputs[feature.inputs[0]]

    def _add(self, *features: Feature) -> Move:
        return Move.adding(product_of(*features), self._present)

    @cached_property
    def _standardised_residuals(self) -> Floats:
        return self._fit.residuals * self._fit.sample.root_weights / math.sqrt(self._fit.variance)

    @cached_property
    def _crossable(self) -> list[Feature]:
        """The model's features that can be part of an interaction."""
        return [feature for feature in self._features if feature.kind not in ("product", "floor", "other")]

    @cached_property
    def _lines_of_curves(self) -> list[Feature]:
        """The straight lines that the model's curves span, and that are not terms themselves."""
        lines = (self._forms_of(feature).spline_base for feature in self._crossable if feature.kind == "curve")
        return [line for line in lines if line and line not in self._crossable]

    def _unused_features(self) -> list[Feature]:
        """Return a feature for each input that is not in the model, or none if their columns are too many to screen."""
        used = {name for feature in self._crossable for name in feature.inputs} | self._with_other_forms
        unused = (forms.spline_base for name, forms in self._inputs.items() if name not in used)
        features = [feature for feature in unused if feature and feature.width <= _MAX_UNUSED_WIDTH]
        max_columns = _MAX_UNUSED_COLUMNS_IF_THOROUGH if self._thorough else _MAX_UNUSED_COLUMNS
        return features if sum(feature.width for feature in features) <= max_columns else []

    def _extendable_interactions(self) -> dict[Feature, SearchTerm]:
        """Return the two-way interactions that may become three-way, each under a feature that stands for it."""
        two_way = (term for term in self._fit.terms if len(term) == 2 and all(part in self._crossable for part in term))
        narrow = (term for term in two_way if width_of(term) <= _MAX_WIDTH_TO_EXTEND)
        return {as_feature(term): term for term in islice(narrow, _MAX_INTERACTIONS_TO_EXTEND)}

    def _screened_interactions(self) -> Iterator[SearchTerm]:
        """Yield the possible interactions, first those that screening scores highest."""
        unused = self._unused_features()
        extendable = self._extendable_interactions()
        features = [*self._crossable, *self._lines_of_curves, *unused, *extendable]
        for first, second in likely_pairs(self._standardised_residuals, features):
            yield product_of(*extendable.get(first, (first,)), *extendable.get(second, (second,)))

    def _interaction_moves(self) -> Iterator[Move]:
        """Yield the likeliest interactions, up to a limit on their number and on their total width."""
        moves = filter(None, map(self._add_interaction, self._screened_interactions()))
        width_left = _MAX_TOTAL_INTERACTION_WIDTH
        for move in islice(moves, _MAX_INTERACTIONS):
            if width_of(move.subject) <= width_left:
                width_left -= width_of(move.subject)
                yield move

    def _add_interaction(self, term: SearchTerm) -> Move | None:
        """Return the move that adds an interaction, or None if it is present or not allowed."""
        repeats_an_input = len({part.inputs for part in term}) < len(term)
        if repeats_an_input or term in self._present or not is_narrow_enough(term, self._fit.sample.rows):
            return None
        if len(term) > 2:
            allowed = len(term) == 3 and all(part in self._crossable for part in term)
            return self._add(*term) if allowed else None
        if any(part in self._lines_of_curves for part in term):
            return self._add_product_column(term[0], term[1], self._lines_of_curves)
        return self._add(*term)

    def _add_product_column(self, first: Feature, second: Feature, spanned: Collection[Feature]) -> Move | None:
        """Return the move that adds two features' product as one calculated column, or None if it cannot be added.

        An interaction would bring in both as terms, which fails if a curve or a category of the model already spans
        one. Such features are in `spanned`.
        """
        first_factor, second_factor = (self._forms_of(feature).as_factor(feature) for feature in (first, second))
        if first_factor is None or second_factor is None:
            return None
        product = (self._forms_of(first).product(first_factor, second_factor),)
        if product in self._present:
            return None
        missing = [(part,) for part in (first, second) if part not in spanned and (part,) not in self._present]
        return Move(product, add=(*missing, product))

    def _ratio_moves(self) -> Iterator[Move]:
        """Yield the likeliest ratios of the model's inputs, or of all inputs if those are few."""
        amounts = [forms for forms in self._inputs.values() if forms.is_amount]
        if len(amounts) > _MAX_UNUSED_COLUMNS:
            amounts = [forms for forms in amounts if forms.name in self._main_effects][:_MAX_INPUTS_FOR_PRODUCTS]
        for ratio in likely_ratios(self._standardised_residuals, amounts):
            # Its inputs come with it, so that it cannot stand in for their own effects. A later move may drop them.
            unused = (self._inputs[name].plain for name in ratio.inputs if name not in self._main_effects)
            if (ratio,) not in self._present:
                yield Move((ratio,), add=(*((feature,) for feature in unused if feature), (ratio,)))

    def _piece_moves(self) -> Iterator[Move | None]:
        """Yield the likeliest interactions of which one part, or both, is a piece of one of the model's inputs."""
        whole = [*(feature for feature in self._crossable if feature.width == 1), *self._lines_of_curves]
        spanned = set(self._lines_of_curves)
        pieces = []
        for name, main_effect in islice(self._main_effects.items(), _MAX_INPUTS_FOR_PRODUCTS):
            own_pieces = [piece for piece in pieces_of(self._inputs[name], self._fit.target) if piece not in whole]
            pieces += own_pieces
            if main_effect.kind == "category":
                spanned.update(own_pieces)
        if not pieces:
            return
        for first, second in likely_pairs(self._standardised_residuals, [*whole, *pieces]):
            if first.inputs == second.inputs or (first in whole and second in whole):
                continue
            if spanned.isdisjoint((first, second)):
                yield self._add(first, second)
            else:
                yield self._add_product_column(first, second, spanned)

    def _narrowing_moves(self) -> Iterator[Move]:
        """Yield the moves that narrow an interaction with a category or a curve to one piece or line of it."""
        for term in self._fit.terms:
            if len(term) != 2 or term in self._locked or not all(part in self._crossable for part in term):
                continue
            narrow, wide = sorted(term, key=lambda part: part.width)
            is_extended = any(len(other) > 2 and set(term) < set(other) for other in self._fit.terms)
            if narrow.width > 1 or wide.width == 1 or is_extended:
                continue
            forms = self._forms_of(wide)
            parts = pieces_of(forms, self._fit.target) if wide.kind == "category" else [forms.spline_base]
            for part in filter(None, parts):
                if move := self._add_product_column(narrow, part, spanned=[part]):
                    yield move._replace(drop=(term,))
