"""Tests and figures of fit as APA 7 writes them, under the symbols of the model's family."""

from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import apa
from mlr_core.model.printing.styled import Styled, styled


def r2_of(fit: FitResult) -> float:
    """The model's R², which for a yes/no target is McFadden's."""
    return fit.family.r2(fit.fit)


def r2_symbol(fit: FitResult) -> Styled:
    return styled(fit.family.words.r2_symbol)


def single_symbol(fit: FitResult) -> Styled:
    return Styled.of([(fit.family.symbol, True)])


def joint_symbol(fit: FitResult) -> Styled:
    """F in italics, or χ² upright as Greek letters are."""
    return Styled.of([(fit.family.joint_symbol, fit.family.joint_symbol.isascii())])


def joint_df(fit: FitResult, df: float) -> str:
    """The degrees of freedom of a joint test: both of an F, or the one of a χ²."""
    return fit.family.words.joint_df(df, fit.covariance.df)


def joint_value(fit: FitResult, df: float, f: float) -> str:
    return apa.number(fit.family.joint_statistic(f, df))


def single_test(fit: FitResult, statistic: float, p: float) -> Styled:
    """One estimate's test, such as 't(46) = 2.31, p = .025'."""
    df = fit.family.words.single_df(fit.covariance.df)
    return styled("{}{} = {}, {}", single_symbol(fit), df, apa.number(statistic), apa.p_statement(p))


def joint_test(fit: FitResult, df: int, f: float, p: float) -> Styled:
    """A test of several coefficients, such as 'F(2, 46) = 3.10, p = .055'."""
    return styled("{}({}) = {}, {}", joint_symbol(fit), joint_df(fit, df), joint_value(fit, df, f), apa.p_statement(p))
