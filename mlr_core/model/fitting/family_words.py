"""What each family calls its method, its scale and its figures. A family has its words as `Family.words`."""

from typing import Protocol

from mlr_core.base import text


class ErrorFigures(Protocol):
    """Anything that sums up how predictions compare with what happened."""

    @property
    def r2(self) -> float: ...
    @property
    def rmse(self) -> float: ...
    @property
    def mae(self) -> float: ...
    @property
    def auc(self) -> float: ...
    @property
    def log_loss(self) -> float: ...


class FamilyWords:
    """The words of least squares. Underscores mark what a paper sets in italics."""

    method = "least squares"
    """How a paper says that the model was fitted."""
    mean = "mean"
    """What a prediction is, unless the target is transformed."""
    means = "means"
    ratio = "Ratio"
    """The heading of ratios between adjusted means."""
    event_scale = "probability"
    """What the coefficients are changes in, where the target is yes or no."""
    event_symbol = "P"
    """The same on the left of an equation."""
    standardised_axis = "Standard deviations of {scale}"
    """The axis of one model's standardised coefficients."""
    shared_axis = "Change in the target per unit of the term"
    """The axis of several models' coefficients."""
    shared_standardised_axis = "Standard deviations of the target"
    residual = "Residual"
    weighted_residual = "Weighted residual"
    weights = "Each row's precision: twice the weight, half the error variance."
    """What a column of weights means."""
    r2 = "R²"
    """The name of the figure that `Family.r2` gives."""
    r2_symbol = "_R_²"
    explained = "R²"
    """What the shares of the terms add up to."""
    explained_with_method = "R²"
    change_test = "_F_ for Δ_R_²"
    """The test of a model against a smaller one."""
    fit_rows: tuple[tuple[str, str], ...] = (("_R_²", "r2"), ("Adjusted _R_²", "adj_r2"))
    """The labels and the fields of the `FitStatistics` in a table of several models."""
    error_rows: tuple[tuple[str, str], ...] = (("Prediction error (RMSE)", "rmse"),)
    """The same for the `PredictionError`."""
    errors_are = "The RMSE is the typical miss"
    """The start of the note on how the errors of several models were measured."""

    def single_df(self, df_error: float) -> str:
        """What follows the symbol of one coefficient's test."""
        return f"({df_error})"

    def joint_df(self, df: float, df_error: float) -> str:
        """The degrees of freedom of a joint test."""
        return f"{df:.0f}, {df_error}"

    def on_new_rows(self, error: ErrorFigures) -> str:
        """The main figures of a prediction error."""
        return f"RMSE {text.number(error.rmse)}, the typical miss on new rows"

    def on_held_out_rows(self, error: ErrorFigures) -> str:
        """The figures of a test share."""
        return f"R² {text.fixed(error.r2, 4)}, RMSE {text.number(error.rmse)}, MAE {text.number(error.mae)}"

    def on_scored_rows(self, error: ErrorFigures) -> str:
        """The figures of a scored file that holds the target."""
        return f"RMSE {text.number(error.rmse)}, MAE {text.number(error.mae)}, R² {text.fixed(error.r2)}"


class LogisticWords(FamilyWords):
    """The words of logistic regression."""

    method = "logistic regression"
    mean = "probability"
    means = "probabilities"
    ratio = "Odds ratio"
    event_scale = "log-odds"
    event_symbol = "log-odds"
    standardised_axis = "Change in the {scale}"
    shared_axis = "Change in the log-odds per unit of the term"
    shared_standardised_axis = "Change in the log-odds per standard deviation of the term"
    residual = "Pearson residual"
    weighted_residual = "Pearson residual"
    weights = "How many cases each row stands for."
    r2 = "McFadden's R²"
    r2_symbol = "McFadden's _R_²"
    explained = "explained deviance"
    explained_with_method = "the explained deviance (by Wald's approximation)"
    change_test = "χ² for the change"
    fit_rows = ((r2_symbol, "pseudo_r2"),)
    error_rows = (("Log loss", "log_loss"), ("AUC", "auc"))
    errors_are = "AUC and log loss are"

    def single_df(self, df_error: float) -> str:
        return ""

    def joint_df(self, df: float, df_error: float) -> str:
        return f"{df:.0f}"

    def on_new_rows(self, error: ErrorFigures) -> str:
        return f"AUC {text.fixed(error.auc)}, log loss {text.number(error.log_loss)}"

    on_held_out_rows = on_new_rows
    on_scored_rows = on_new_rows
