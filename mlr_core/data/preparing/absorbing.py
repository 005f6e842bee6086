"""Learn the absorbed effects of every candidate column, in one pass over the rows.

By the Frisch–Waugh–Lovell theorem, taking the categories' effects out of every column and of the target gives the same
slopes as fitting their dummies. The effects need only each column's sums by level; see `demeaning`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlr_core.base.parallel import in_parallel
from mlr_core.base.values import EVERY_ROW, At, Floats, Positions, codes_of, label_of, numbers_of
from mlr_core.data.capabilities import frame_for
from mlr_core.data.preparing.absorbed import Absorbed, FixedEffect
from mlr_core.data.preparing.demeaning import is_nested, redundant_among, solve_effects
from mlr_core.data.preparing.design import Design
from mlr_core.data.preparing.encoding import Encoder
from mlr_core.data.preparing.input import Input
from mlr_core.reading import Source


def with_absorbed(design: Design, source: Source, columns: tuple[str, ...], at: At) -> Design:
    """The design with the fixed effects of these columns, learned from the rows in use, which are `at`."""
    frame = frame_for("absorbing", source)
    weights = numbers_of(frame[design.weights])[at] if design.weights else None
    levels, all_codes = zip(*(_levels(frame[column], at) for column in columns), strict=True)
    codes = [category[at] for category in all_codes]
    rows = [np.bincount(category) for category in codes]
    level_weights: list[Floats] = [
        (count if weights is None else np.bincount(category, weights)).astype(float)
        for count, category in zip(rows, codes, strict=True)
    ]

    def sum_by_level(encoder: Encoder) -> tuple[list[Floats], float]:
        """One column's weighted sums by level, and its length. Both are about its mean, so that no digits are lost."""
        values = encoder.matrix(at)[:, 0]
        values -= np.average(values, weights=weights)
        weighted = values if weights is None else values * weights
        level_sums = [np.asarray(np.bincount(category, weighted), dtype=float) for category in codes]
        length = float(np.sqrt(np.einsum("i,i->", weighted, values)))
        return level_sums, length

    encoders = [Encoder(design, frame, [column]) for column in design.columns]
    by_column, lengths = zip(*in_parallel(sum_by_level, encoders), strict=True)
    sums = [np.column_stack(category_sums) for category_sums in zip(*by_column, strict=True)]
    redundant = redundant_among(codes, [len(names) for names in levels])
    needed = [place for place in range(len(columns)) if not redundant[place]]
    solved = solve_effects([codes[place] for place in needed], weights, [sums[place] for place in needed])
    table_of = dict(zip(needed, solved.tables, strict=True))
    effects = []
    for place, (column, level_weight) in enumerate(zip(columns, level_weights, strict=True)):
        table = np.zeros_like(sums[place]) if redundant[place] else table_of[place]
        centred = table - level_weight @ table / level_weight.sum()
        no_level = np.full(table.shape[1], np.nan)
        by_design_column = np.ascontiguousarray(np.vstack([centred, no_level]).T)
        effect = FixedEffect(column, levels[place], rows[place], level_weight, by_design_column, redundant[place])
        effect.remember(frame, all_codes[place])
        effects.append(effect)
    absorbed = Absorbed(tuple(effects), design.place_of, np.array(lengths), solved.rank)
    return design.with_inputs(_inputs(design, absorbed, codes, frame, at)).but(absorbed=absorbed)


def _inputs(design: Design, absorbed: Absorbed, codes: list[Positions], frame: pd.DataFrame, at: At) -> list[Input]:
    """The inputs that the effects add or change.

    An absorbed column is asked for by level, even where a term takes it as a number. What a level decides, such as a
    firm's sector or its treatment group, is typical as in the typical level, so that the typical case can exist.
    """
    inputs = {}
    for effect in absorbed.effects:
        commonest = effect.levels[int(effect.rows.argmax())]
        given = Input(column=effect.column, kind="category", typical=commonest, choices=tuple(effect.levels))
        known = design.input_of.get(effect.column)
        inputs[effect.column] = replace(given, mean=known.mean, deviation=known.deviation) if known else given
    crossed = {column for term in design.terms if len(term.parts) > 1 for column in term.columns}
    crossed = {raw for column in crossed for raw in design.raw_columns(column)}
    followers = [design.input_of[column] for column in sorted(crossed - set(inputs))]
    followers += [inputs[effect.column] for effect in absorbed.effects if effect.redundant]
    for given in followers:
        values = frame[given.column].iloc[at]
        value_codes = codes_of(values)[0]
        for effect, levels in zip(absorbed.effects, codes, strict=True):
            if not effect.redundant and value_codes.min() >= 0 and is_nested(levels, value_codes):
                row = int(np.argmax(levels == effect.rows.argmax()))
                cell = values.iloc[row : row + 1]
                typical: str | float
                if given.choices:
                    (typical,), _ = _levels(cell, EVERY_ROW)
                else:
                    typical = float(numbers_of(cell)[0])
                inputs[given.column] = replace(given, typical=typical)
                break
    return list(inputs.values())


def _levels(column: pd.Series, at: At) -> tuple[tuple[str, ...], Positions]:
    """The levels that the rows in use have, and every row's position among them, or −1 if it has none of them."""
    codes, values = codes_of(column)
    used = np.bincount(codes[at], minlength=len(values)) > 0
    if not used.all():
        renumbered = np.where(used, np.cumsum(used) - 1, -1)
        codes = np.append(renumbered, -1)[codes]  # a blank's −1 picks the last entry
        values = values[used]
    as_label = label_of if values.dtype.kind == "f" else str
    return tuple(map(as_label, values.tolist())), codes
