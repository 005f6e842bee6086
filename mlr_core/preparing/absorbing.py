"""Learn the absorbed effects of every candidate column, in one pass over the rows."""

import numpy as np
import pandas as pd

from mlr_core.capabilities import frame_for
from mlr_core.parallel import in_parallel
from mlr_core.preparing.absorbed import Absorbed, Effect
from mlr_core.preparing.demeaning import solve_effects
from mlr_core.preparing.design import Design, Input
from mlr_core.preparing.encoding import Encoder
from mlr_core.reading import Source
from mlr_core.values import At, Floats, Positions, codes_of, label_of, numbers_of


def with_absorbed(design: Design, source: Source, columns: tuple[str, ...], at: At) -> Design:
    """`at` are the rows in use."""
    frame = frame_for("absorbing", source)
    weights = numbers_of(frame[design.weights])[at] if design.weights else None
    levels, everywhere = zip(*(_levels(frame[column], at) for column in columns), strict=True)
    codes = [each[at] for each in everywhere]
    rows = [np.bincount(each) for each in codes]
    totals = [
        count.astype(float) if weights is None else np.bincount(its, weights)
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
    solved = solve_effects(codes, weights, [np.column_stack(each) for each in zip(*by_column, strict=True)])
    effects = []
    for column, names, count, total, table, its in zip(columns, levels, rows, totals, solved, everywhere, strict=True):
        centred = np.vstack([table - total @ table / total.sum(), np.full(table.shape[1], np.nan)])
        effects.append(Effect(column, names, count, total, np.ascontiguousarray(centred.T)))
        effects[-1].remember(frame, its)
    inputs = [
        Input(column=each.column, kind="category", typical=each.levels[int(each.rows.argmax())], choices=each.levels)
        for each in effects
    ]
    return design.with_inputs(inputs).but(absorbed=Absorbed(tuple(effects), design.place_of, np.array(lengths)))


def _levels(column: pd.Series, at: At) -> tuple[tuple[str, ...], Positions]:
    """Those of the rows in use, and every row's position among them."""
    codes, values = codes_of(column)
    used = np.bincount(codes[at], minlength=len(values)) > 0
    if not used.all():
        codes, values = np.append(np.where(used, np.cumsum(used) - 1, -1), -1)[codes], values[used]
    return tuple(map(label_of if values.dtype.kind == "f" else str, values.tolist())), codes
