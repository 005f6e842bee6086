"""What `regress fit` writes besides its printout."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from mlr_app.cli.fit_options import Flag
from mlr_core.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_app.cli.analysis import Analysis


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    json: Flag = False
    """Print one JSON object."""
    save: Path | None = None
    """Write the model to this file, for `regress predict` or the app. It holds no rows."""
    all_candidates: Flag = False
    """Save the factor of every candidate term too, so that the app can toggle and select without the data."""

    def check(self, data: Path) -> None:
        """Refuse before the work rather than after it."""
        from mlr_core.exports.files import refuse_to_overwrite

        if self.all_candidates and not self.save:
            raise ChoiceError("--all-candidates belongs to a saved model; add --save MODEL, or leave it out.")
        if self.save:
            refuse_to_overwrite(self.save, *(data.iterdir() if data.is_dir() else [data]))

    def write(self, analysis: "Analysis") -> list[str | None]:
        """Returns notes on what was written."""
        from mlr_core.exports.model_file import save_model
        from mlr_core.exports.rare_levels import FEWEST_ROWS, rare_levels_note

        if not self.save:
            return []
        model = analysis.study.model
        save_model(model, self.save, all_candidates=self.all_candidates)
        rare = rare_levels_note(model, self.all_candidates)
        return [f"Saved the model to {self.save}.", rare and f"{rare} (--merge-below {FEWEST_ROWS} pools them.)"]
