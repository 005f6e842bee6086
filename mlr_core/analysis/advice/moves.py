"""The changes to a model that are worth testing: the one list behind suggestions, remedies and the automatic search."""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice

from mlr_core.analysis.advice.features import (
    MAIN_EFFECT_KINDS,
    Feature,
    SearchTerm,
    main_effects_among,
    own_features,
    product_of,
)
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.interactions import InteractionMoves, is_narrow_enough
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.move import Move
from mlr_core.analysis.advice.screening import likely_groups

SPLINE_DFS = (2, 3, 5, 8)

# These limit how many of the candidates that screening puts first get an exact test in one round.
_MAX_NONLINEAR_INPUTS = 8
_MAX_GATES = 4
_MAX_STEPS_PER_GATE = 2


class MoveGenerator:
    """Lists the moves that can be made from one fit with some inputs. Locked terms stay as they are."""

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
        self._features = own_features(fit.terms, inputs)
        self._main_effects = main_effects_among(self._features)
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
            *InteractionMoves(self._fit, self._inputs, self._locked, self._thorough).moves(),
        ]
        rows = self._fit.sample.rows
        possible = (move for move in dict.fromkeys(moves) if move and move.add)
        return [move for move in possible if all(is_narrow_enough(term, rows) for term in move.add)]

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
