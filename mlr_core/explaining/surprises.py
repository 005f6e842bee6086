"""Words for where a model of a yes/no target is wrong: groups whose probabilities are off, and unlikely outcomes."""

import pandas as pd

from mlr_core.base import text
from mlr_core.explaining.misses import MissWords
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Column
from mlr_core.model.printing.quantity import in_percent
from mlr_core.questions.accuracy import least_calibrated_group


class SurpriseWords(MissWords):
    """Writes how far one model's probabilities are from what happened."""

    innocent_cause = "A surprise may be chance"

    def errors_sentence(self, errors: pd.DataFrame, by: str) -> str:
        overall = errors.iloc[0]
        figures = f"its AUC is {text.fixed(overall.auc)} and its log loss {text.number(overall.log_loss)}"
        start = f"On rows that the model was not fitted on, {figures}."
        worst = least_calibrated_group(errors)
        if worst is None:
            return f"{start} In no group of {by} is the predicted probability clearly off."
        return (
            f"{start} It is most clearly off where {by} is {worst.name}: it predicts {in_percent(worst.predicted)}, "
            f"and {naming.happening(self.fit)} in {in_percent(worst.observed)} of those rows."
        )

    def standouts_title(self, side: str) -> str:
        return f"Least expected to be {text.quoted(naming.level_of(self.fit, side == 'above'))}"

    def standout_sentence(self, rows: pd.DataFrame, side: str) -> str:
        level = text.quoted(naming.level_of(self.fit, rows.actual.iloc[0]))
        predicted = self.quantity.value(rows.predicted.iloc[0])
        return f"{rows.name.iloc[0]} is {level}, although its predicted {self.quantity.name} was {predicted}."

    def standout_columns(self, rows: pd.DataFrame) -> list[Column]:
        return [Column(f"Predicted {self.quantity.name}", rows.predicted.tolist(), "percent")]
