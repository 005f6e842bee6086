"""Learn the absorbed effects of every candidate column, in one pass over the rows."""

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
    """`at` are the rows in use."""
    frame = frame_for("absorbing", source)
    weights = numbers_of(frame[design.weights])[at] if design.weights else None
    levels, everywhere = zip(*(_levels(frame[column], at) for column in columns), strict=True)
    codes = [each[at] for each in everywhere]
    rows = [np.bincount(each) for each in codes]
    totals: list[Floats] = [
        (count if weights is None else np.bincount(its, weights)).astype(float)
        for count, its in zip(rows, codes, strict=True)
    ]

    def sum_by_level(encoder: Encoder) -> tuple[list[Floats], float]:
        """About the mean, so that large values cost no digits."""
        values = encoder.matrix(at)[:, 0]
        values -= np.average(values, weights=weights)
        weighted = values if weights is None else values * weights
        return [np.asarray(np.bincount(each, weighted), dtype=float) for each in codes], float(
            np.sqrt(np.einsum("i,i->", weighted, values))
        )

    encoders = [Encoder(design, frame, [column]) for column in design.columns]
    by_column, lengths = zip(*in_parallel(sum_by_level, encoders), strict=True)
    sums = [np.column_stack(each) for each in zip(*by_column, strict=True)]
    redundant = redundant_among(codes, [len(each) for each in levels])
    needed = [place for place in range(len(columns)) if not redundant[place]]
    solved = solve_effects([codes[place] for place in needed], weights, [sums[place] for place in needed])
    table_of = dict(zip(needed, solved.tables, strict=True))
    effects = []
    for place, (column, total) in enumerate(zip(columns, totals, strict=True)):
        table = np.zeros_like(sums[place]) if redundant[place] else table_of[place]
        centred = np.vstack([table - total @ table / total.sum(), np.full(table.shape[1], np.nan)])
        effect = FixedEffect(
            column, levels[place], rows[place], total, np.ascontiguousarray(centred.T), redundant[place]
        )
        effect.remember(frame, everywhere[place])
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
        its_codes = codes_of(values)[0]
        for effect, levels in zip(absorbed.effects, codes, strict=True):
            if not effect.redundant and its_codes.min() >= 0 and is_nested(levels, its_codes):
                row = int(np.argmax(levels == effect.rows.argmax()))
                cell = values.iloc[row : row + 1]
                typical = _levels(cell, EVERY_ROW)[0][0] if given.choices else float(numbers_of(cell)[0])
                inputs[given.column] = replace(given, typical=typical)
                break
    return list(inputs.values())


def _levels(column: pd.Series, at: At) -> tuple[tuple[str, ...], Positions]:
    """Those of the rows in use, and every row's position among them."""
    codes, values = codes_of(column)
    used = np.bincount(codes[at], minlength=len(values)) > 0
    if not used.all():
        codes = np.append(np.where(used, np.cumsum(used) - 1, -1), -1)[codes]
        values = values[used]
    return tuple(map(label_of if values.dtype.kind == "f" else str, values.tolist())), codes
