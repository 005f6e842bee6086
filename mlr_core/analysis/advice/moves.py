"""The changes to a model that are worth testing: the one list behind suggestions, remedies and the automatic search."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

from mlr_core.analysis.advice.features import MAIN_EFFECT_KINDS, Feature, SearchTerm, as_feature, product_of, width_of
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.products import likely_ratios, pieces_of
from mlr_core.analysis.advice.screening import likely_groups, likely_pairs
from mlr_core.base.values import Floats

SPLINE_DFS = (2, 3, 5, 8)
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
_MAX_NONLINEAR_INPUTS = 8
_MAX_GATES = 4
_MAX_STEPS_PER_GATE = 2
_MAX_INTERACTIONS_TO_EXTEND = 4
_MAX_INTERACTIONS = 24
_MAX_PIECE_INTERACTIONS = 16
_MAX_TOTAL_INTERACTION_WIDTH = 240


class Move(NamedTuple):
    """One change to a model's terms."""

    subject: SearchTerm
    """The term that the move is about. Any other terms are added or dropped for its sake."""
    add: tuple[SearchTerm, ...] = ()
    drop: tuple[SearchTerm, ...] = ()

    @classmethod
    def adding(cls, term: SearchTerm, present: Collection[SearchTerm]) -> "Move":
        """Return the move that adds a term, after those of its lower-order terms that are not present."""
        hierarchy = (part for order in range(1, len(term) + 1) for part in combinations(term, order))
        return cls(term, add=tuple(part for part in hierarchy if part not in present))

    @property
    def inputs(self) -> frozenset[str]:
        return frozenset(name for feature in self.subject for name in feature.inputs)

    @property
    def extra_width(self) -> int:
        """The number of design columns that the move adds, less those that it drops."""
        return sum(map(width_of, self.add)) - sum(map(width_of, self.drop))

    def applied_to(self, terms: Sequence[SearchTerm]) -> list[SearchTerm]:
        """Return the terms that a model has after this move."""
        kept = [term for term in terms if term not in self.drop]
        return [*kept, *self.add]


class MoveGenerator:
    """Lists the moves that can be made from one fit with some inputs. Locked terms stay as they are.

    A `thorough` list also looks among many unused inputs for an interaction whose parts do not matter alone, and
    among the pieces of the inputs in use.
    """

    def __init__(
        self,
        fit: SearchFit,
        inputs: Mapping[str, InputForms],
        locked: Collection[SearchTerm] = (),
        thorough: bool = True,
    ) -> None:
        self._thorough = thorough
        self._fit = fit
        self._inputs = inputs
        self._locked = locked
        self._present = frozenset(fit.terms)
        self._residuals = fit.residuals * fit.sample.root_weights
        self._features = [term[0] for term in fit.terms if len(term) == 1 and set(term[0].inputs) <= set(inputs)]
        """The features that are terms by themselves."""
        self._main_effects = {
            feature.inputs[0]: feature for feature in self._features if feature.kind in MAIN_EFFECT_KINDS
        }
        self._extra_terms: dict[str, list[SearchTerm]] = {}
        """For each input, the terms that hold a step, bend, group or power of it."""
        for term in fit.terms:
            for name in {part.inputs[0] for part in term if part.kind not in (*MAIN_EFFECT_KINDS, "product", "floor")}:
                self._extra_terms.setdefault(name, []).append(term)

    def additions(self) -> list[Move]:
        """Return the moves that add a term, or that replace one form of an input by another."""
        moves = [
            *self._main_effect_moves(),
            *self._threshold_moves(),
            *self._step_relocations(),
            *self._group_moves(),
            *self._gated_step_moves(),
            *self._interaction_moves(),
            *self._ratio_moves(),
        ]
        if self._thorough:
            moves += islice(self._piece_moves(), _MAX_PIECE_INTERACTIONS)
            moves += self._narrowing_moves()
        possible = (move for move in dict.fromkeys(moves) if move and move.add)
        return [move for move in possible if all(map(self._is_narrow_enough, move.add))]

    def removals(self) -> Iterator[Move]:
        """Yield a move for each term, which drops it with all the interactions that contain it."""
        interactions = [term for term in self._fit.terms if len(term) > 1]
        for term in self._fit.terms:
            containing = (other for other in interactions if other != term and all(part in other for part in term))
            dropped = tuple(sorted((term, *containing), key=self._fit.terms.index))
            if not any(leaving in self._locked for leaving in dropped):
                yield Move(term, drop=dropped)

    def simplifications(self, forms: InputForms) -> list[Move]:
        """Return the moves that give an input a shape with fewer columns, or drop one of its terms."""
        moves: list[Move | None] = [move for move in self.removals() if move.inputs == {forms.name}]
        main_effect = self._main_effects.get(forms.name)
        if main_effect is not None:
            features = (forms.plain, forms.log, *forms.curves(tuple(df for df in SPLINE_DFS if df < main_effect.width)))
            moves += [self.replacement(main_effect, feature) for feature in features if feature]
        own_terms = tuple(term for term in self._fit.terms if any(part.inputs == (forms.name,) for part in term))
        if self._takes_thresholds(forms) and all(len(term) == 1 and term not in self._locked for term in own_terms):
            # An effect that levels off is the monotone form of one that turns near an end.
            bends = (forms.bend(knot, upper) for knot in forms.column.knots for upper in (False, True))
            moves += [Move((bend,), ((bend,),), own_terms) for bend in bends if (bend,) not in own_terms]
        return [move for move in moves if move and move.extra_width < 0]

    def _forms_of(self, feature: Feature) -> InputForms:
        return self._inputs[feature.inputs[0]]

    def _is_narrow_enough(self, term: SearchTerm) -> bool:
        if len(term) == 1:
            return True
        return width_of(term) <= min(self._fit.sample.rows / _MIN_ROWS_PER_INTERACTION_COLUMN, _MAX_INTERACTION_WIDTH)

    def _add(self, *features: Feature) -> Move:
        return Move.adding(product_of(*features), self._present)

    def replacement(self, old: Feature | None, new: Feature) -> Move | None:
        """Return the move that puts `new` in the place of `old` in every term, or None if there is no such move."""
        dropped = [term for term in self._fit.terms if old in term] if old else []
        added = [product_of(*(new if part is old else part for part in term)) for term in dropped]
        if not added:
            added = [(new,)]
        if new.kind == "category":  # its dummies span any steps and groups of the same input
            dropped += [term for term in self._extra_terms.get(new.inputs[0], ()) if term not in dropped]
        if (new,) in self._present or any(term in self._locked for term in dropped):
            return None
        return Move((new,), tuple(added), tuple(dropped))

    @cached_property
    def _nonlinear_inputs(self) -> list[InputForms]:
        """The numeric inputs that get curves and thresholds tested in this round.

        They are those along which the residuals are most uneven, and those whose curve may be too flexible.
        """
        numeric = [forms for forms in self._inputs.values() if not forms.is_category and forms.distinct > 2]
        if len(numeric) <= _MAX_NONLINEAR_INPUTS:
            return numeric
        ranked = sorted(numeric, key=lambda forms: -forms.column.lack_of_fit(self._residuals, self._fit.variance))
        most_uneven = ranked[:_MAX_NONLINEAR_INPUTS]
        flexible = {name for name, feature in self._main_effects.items() if feature.width > 1}
        return [forms for forms in numeric if forms in most_uneven or forms.name in flexible]

    def _main_effect_moves(self) -> Iterator[Move | None]:
        """Yield the moves that give an input another form: a line, a log, a category or a curve."""
        for name, forms in self._inputs.items():
            if any(part.kind == "other" for term in self._extra_terms.get(name, ()) for part in term):
                continue  # such as a polynomial, whose parts belong together
            features = [forms.plain, forms.log]
            if forms in self._nonlinear_inputs:
                features += [forms.category, *forms.curves(SPLINE_DFS)]
            for feature in features:
                if feature:
                    yield self.replacement(self._main_effects.get(name), feature)

    def _takes_thresholds(self, forms: InputForms) -> bool:
        main_effect = self._main_effects.get(forms.name)
        has_dummies = forms.is_category or (main_effect is not None and main_effect.kind == "category")
        return forms.usable_in_expressions and forms.distinct > 2 and not has_dummies

    def _threshold_moves(self) -> Iterator[Move]:
        """Yield the best step and the best bend of each input that may be nonlinear."""
        for forms in filter(self._takes_thresholds, self._nonlinear_inputs):
            if step := forms.column.best_step(self._residuals, self._fit.variance):
                yield self._add(forms.step(step.threshold))
            knot = forms.column.best_knot(self._residuals)
            if knot is not None:
                yield self._add(forms.bend(knot))
                if forms.name not in self._main_effects:  # beside a line, the two bends would fit alike
                    yield self._add(forms.bend(knot, upper=False))

    def _step_relocations(self) -> Iterator[Move | None]:
        """Yield the moves that shift a step a little, because it was placed before later terms came in."""
        for feature in self._features:
            if feature.kind == "step" and not math.isnan(feature.threshold):
                forms = self._forms_of(feature)
                for threshold in forms.column.thresholds_near(feature.threshold):
                    yield self.replacement(feature, forms.step(threshold))

    def _gated_step_moves(self) -> Iterator[Move]:
        """Yield steps that interact with a two-valued feature, the gate.

        A jump on one side of the gate may not show when both sides are taken together.
        """
        in_model = dict.fromkeys(map(self._forms_of, self._features))
        numeric = list(filter(self._takes_thresholds, in_model))
        for gate in islice(filter(self._is_two_valued, self._features), _MAX_GATES):
            upper_side = gate.centred[0] > 0
            steps = []
            for forms in numeric:
                if forms.name in gate.inputs:
                    continue
                if step := forms.column.best_step(self._residuals, self._fit.variance, upper_side):
                    steps.append((step, forms))
            steps.sort(key=lambda pair: -pair[0].gain)
            for step, forms in steps[:_MAX_STEPS_PER_GATE]:
                yield self._add(forms.step(step.threshold), gate)

    def _is_two_valued(self, feature: Feature) -> bool:
        if feature.width > 1 or not len(feature.whitened):
            return False
        return feature.kind in ("category", "group", "step") or self._forms_of(feature).distinct == 2

    def _group_moves(self) -> Iterator[Move]:
        """Yield the moves that set some levels against the rest, for each category that is not in the model."""
        for name, forms in self._inputs.items():
            can_be_grouped = forms.is_category and forms.usable_in_expressions and forms.distinct > 2
            if can_be_grouped and name not in self._main_effects:
                _, codes = forms.levels
                for members in likely_groups(self._residuals, codes):
                    yield self._add(forms.group(members))

    @cached_property
    def _standardised_residuals(self) -> Floats:
        return self._residuals / math.sqrt(self._fit.variance)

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
        used = self._main_effects.keys() | self._extra_terms.keys()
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
        if repeats_an_input or term in self._present or not self._is_narrow_enough(term):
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
