"""What a tab is looking at, and what is typed but not yet applied. It lasts through a refresh, and as long as the file.

Nothing here is work: whatever changes a result belongs in the Project.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from mlr_app.state.search_job import AutoRun, Job
from mlr_core.choices.recipe import Reading, Recipe, Search
from mlr_core.exports.items import Question
from mlr_core.model.checks import CheckName
from mlr_core.project import File
from mlr_core.questions.goal_seek import Solved
from mlr_core.validation.review import Review


class FencePlan(NamedTuple):
    """Outlier fences that are previewed but not yet applied. `spared` are rows to keep although they lie outside."""

    columns: tuple[str, ...]
    multiplier: float
    spared: tuple[int, ...]


@dataclass(frozen=True)
class FilterDraft:
    """A filter on the rows that is being typed or built."""

    of: str = ""
    """The filter that was in force when the draft was begun. Under any other filter the draft lapses."""
    typed: str = ""
    column: str | None = None
    levels: tuple[str, ...] = ()
    low: float | str | None = None
    high: float | str | None = None


@dataclass(frozen=True)
class ColumnDraft:
    """A computed column that is being typed or built."""

    typed: str = ""
    name: str = ""
    suggested: str = ""
    left: str | None = None
    operator: str = "/"
    right: str | None = None


class TakenRemedy(NamedTuple):
    """The remedy last taken, with the review of the model before it and the recipe that it gave."""

    label: str
    check: CheckName
    before: Review
    after: Recipe


class GoalSeekResult(NamedTuple):
    """The last answer to "What would it take?"."""

    basis: tuple[object, ...]
    """The model's fingerprint, the settings and the held inputs. The answer stands while they stay the same."""
    found: Solved


@dataclass
class View:
    """What each page has chosen to show, and its drafts."""

    # Upload
    pasted: str = ""
    names: dict[tuple[str, ...], str] = field(default_factory=dict)
    """New column names as typed, by the names that they are for."""
    # Preprocess
    column: int | None = None
    against_target: bool = False
    by: str | None = None
    filter: FilterDraft = field(default_factory=FilterDraft)
    computed: ColumnDraft = field(default_factory=ColumnDraft)
    ranks: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """An order of levels that the user has begun but not finished, by column."""
    fences: dict[tuple[object, ...], FencePlan] = field(default_factory=dict)
    """The plan being edited, by the fences in force and the columns that can have one."""
    threshold: float | None = None
    correlation: str = "Pearson"
    mapped: int | None = None
    rows: str = "all"
    # Assumptions
    remedy: TakenRemedy | None = None
    check: CheckName | None = None
    """The check whose tab to open, after a click on its verdict on another page."""
    # Selection
    steps: dict[Search, int] = field(default_factory=dict)
    """Where the user is on each search's path."""
    comparison: str = "Criteria"
    auto: AutoRun | None = None
    pending: dict[str, Job[Any]] = field(default_factory=dict)
    # Predict
    case_view: str = "Profiler"
    contour: tuple[str | None, str | None] = (None, None)
    baseline: str | None = None
    """The scenario that the others are set against."""
    seek_result: GoalSeekResult | None = None
    spent_from: str | None = None
    spent_to: str | None = None
    errors_by: str | None = None
    named_by: str | None = None
    ranked_by: str = "difference"
    to_score: File | None = None
    score_reading: Reading = field(default_factory=Reading)
    score_own_rows: bool = False
    # Report
    hand_over: str = "report"
    code_language: str = "postgresql"
    code_table: str = ""
    question_kind: str = "means"
    questions: dict[str, Question] = field(default_factory=dict)
    """The last question of each kind."""
    mediation: tuple[str | None, tuple[str, ...]] = (None, ())
    """The cause and its mediators."""
    standardise: bool = True
    gap: tuple[str | None, tuple[str | float, ...]] = (None, ())
    """The input whose gap is on view, and its two groups."""
    first_driver: int = 0
    effect: tuple[str | None, str | None] = (None, None)
    all_candidates: bool = False
    accepted_risks: dict[tuple[Recipe, str | None], bool] = field(default_factory=dict)
    """Whether the user will share a model that gives rows away. It is asked again for each model, and never saved."""

    def setter(self, name: str) -> Callable[[Any], None]:
        """Return a widget's `change` that keeps the new value in the field of this name."""
        return partial(setattr, self, name)
