"""What a script must know to refit a model's absorbed effects with fixest or pyfixest, and get the same errors."""

from dataclasses import dataclass
from typing import Self

from mlr_core.base.values import Positions, codes_of
from mlr_core.data.preparing.demeaning import is_nested, rank_of
from mlr_core.model.fitting.result import FitResult
from mlr_core.model.fitting.rows import FittedRows

_KINDS_IN_FIXEST = ("classical", "hc1", "cluster")


@dataclass(frozen=True, eq=False)
class EffectsForFixest:
    """A model's absorbed columns, and the degrees of freedom that its errors are scaled by."""

    levels: dict[str, Positions]
    """By column, each row's level. A column whose effects another holds is left out."""
    df: int
    """The rows less the coefficients, where effects that are nested in a cluster column do not count."""
    errors_agree: bool
    """Whether both libraries have the model's kind of errors, and count the effects as the model does."""

    @classmethod
    def of(cls, fit: FitResult, rows: FittedRows) -> Self | None:
        """Describe the fit's absorbed effects; None if it has none."""
        absorbed = fit.design.absorbed
        if absorbed is None:
            return None
        pairs = zip(absorbed.effects, rows.levels, strict=True)
        needed = {effect: codes for effect, codes in pairs if not effect.redundant}
        columns = fit.choices.preparing.clusters if fit.covariance.kind == "cluster" else ()
        clusters = [codes_of(rows.column(column))[0] for column in columns]

        def in_a_cluster(codes: Positions) -> bool:
            return any(is_nested(codes, cluster) for cluster in clusters)

        def as_fixest_counts(among: list[Positions]) -> int:
            return sum(int(codes.max()) for codes in among) + 1

        nested = list(filter(in_a_cluster, rows.levels))
        nested_df = rank_of(nested) if nested else 1
        if len(nested) == len(rows.levels):
            nested_df = absorbed.df
        counted_alike = as_fixest_counts(list(needed.values())) == absorbed.df
        nested_alike = as_fixest_counts(list(filter(in_a_cluster, needed.values()))) == nested_df
        errors_agree = fit.covariance.kind in _KINDS_IN_FIXEST and counted_alike and nested_alike
        levels = {effect.column: codes for effect, codes in needed.items()}
        return cls(levels, fit.df_residual + nested_df - 1, errors_agree)
