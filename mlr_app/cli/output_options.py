"""What the commands write besides their printout, and how things are named in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from mlr_app.cli.options import Flag, Repeated, Several, by_column, given
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

if TYPE_CHECKING:
    from mlr_app.cli.analysis import Analysis


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class DocumentOptions:
    """The options for a document's title, labels and units."""

    title: str | None = None
    """Of the report or the table."""
    label: Repeated = None
    """COLUMN=LABEL: what a reader sees in place of a column's name. It can be given several times."""
    unit: Repeated = None
    """COLUMN=UNIT, such as `price=$` or `mass=kg`. It can be given several times."""

    def require_report(self, report: Path | None) -> None:
        """Refuse any of these options if no report is to be written."""
        if report is None and (stray := [name for name, value in vars(self).items() if value]):
            raise ChoiceError(f"--{stray[0]} belongs to a report; add --report FILE, or leave it out.")

    def for_document(self, columns: Sequence[str]) -> dict[str, Any]:
        """Return the title, labels and units as keyword arguments for a report or a table."""
        labels = by_column("label", self.label, columns)
        units = by_column("unit", self.unit, columns)
        return given(title=self.title, labels=labels or None, units=units or None)


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """The options for what `fit` prints and writes."""

    json: Flag = False
    """Print one JSON object."""
    save: Path | None = None
    """Write the model to this file, for `regress predict` or the app. It holds no rows."""
    all_candidates: Flag = False
    """Save the factor of every candidate term too, so that the app can toggle and select without the data."""
    allow_rare_rows: Flag = False
    """Write a model, report or workbook even though a row of the data could be recovered from it."""
    report: Annotated[list[Path] | None, Parameter(negative="")] = None
    """Write a report (.html, .docx), a workbook with a calculator (.xlsx), a script and its table (.py, .R) or the
    coefficient table (.csv, .md, .tex). It can be given several times."""
    style: Literal["full", "page", "apa"] | None = None
    """A manager's page and the evidence, one page, or results in APA 7. With it .md, .tex and .xlsx are that too."""
    sections: Several = None
    """Those to have. Full: summary, coefficients, effects, anova, checks, selection, validation, rows.
    APA: results, descriptives, coefficients."""

    def check(self, inputs: Sequence[Path], document: DocumentOptions) -> None:
        """Refuse options that do not go together and paths that cannot be written, before the work starts."""
        if self.all_candidates and not self.save:
            raise ChoiceError("--all-candidates belongs to a saved model; add --save MODEL, or leave it out.")
        report_options = {"style": self.style, "sections": self.sections} | vars(document)
        given_for_report = [name for name, value in report_options.items() if value]
        if given_for_report and not self.report:
            raise ChoiceError(f"--{given_for_report[0]} belongs to a report; add --report FILE, or leave it out.")
        if not (self.save or self.report):
            return
        from mlr_core.exports.files import check_outputs

        if self.report:
            from mlr_core.exports.report import check_report_paths, sections_of

            sections_of(self.style, self.sections)
            check_report_paths(self._reports, inputs)
        check_outputs(filter(None, [self.save, *self._reports]), inputs)

    @property
    def _reports(self) -> list[Path]:
        return list(dict.fromkeys(self.report or ()))

    def write(self, analysis: "Analysis", inputs: Sequence[Path], document: DocumentOptions) -> list[str]:
        """Write the reports and the model file that were asked for, and return notes on what was written."""
        if not (self.save or self.report):
            return []
        from mlr_core.exports.model_file import save_model
        from mlr_core.exports.rare_levels import FEWEST_ROWS, check_shareable, rare_levels_note

        model = analysis.study.model
        if self.save:  # before anything is written
            check_shareable(
                model, all_candidates=self.all_candidates, in_model_file=True, allow_rare_rows=self.allow_rare_rows
            )
        notes = self._write_reports(analysis, inputs, document) if self.report else []
        if self.save:
            save_model(model, self.save, all_candidates=self.all_candidates, allow_rare_rows=True)
            notes.append(f"Saved the model to {self.save}.")
        rare = rare_levels_note(model, self.all_candidates)
        if rare:
            notes.append(f"{rare} (--merge-below {FEWEST_ROWS} pools them.)")
        return notes

    def _write_reports(self, analysis: "Analysis", inputs: Sequence[Path], document: DocumentOptions) -> list[str]:
        """Write each report that was asked for, and return notes that name the files."""
        from mlr_core.exports.report import Report, write_report

        asked = self._reports
        report = Report(
            analysis.study,
            style=self.style,
            sections=self.sections,
            **document.for_document(analysis.study.model.column_names),
            selection=analysis.selection,
            validation=analysis.validation,
            allow_rare_rows=self.allow_rare_rows,
        )
        written = write_report(report, asked, inputs)
        tables = [f"Wrote {table} for the script to read; it holds the rows in use." for table in written[len(asked) :]]
        return [f"Wrote {text.listing(asked, most=len(asked))}.", *tables]
