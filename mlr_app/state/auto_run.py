"""One run of the automatic search: the search, then its honest error, each in a thread of its own."""

from collections.abc import Hashable
from functools import partial

from mlr_app.state.search_job import Job
from mlr_core.advice import AutoSelection, HonestError, search_automatically
from mlr_core.advice.story import Picture
from mlr_core.fitting import Fitter
from mlr_core.recipe import Search


class AutoRun:
    def __init__(self, fitter: Fitter, choices: Search, basis: Hashable) -> None:
        self.search = Job[AutoSelection](partial(search_automatically, fitter, choices), basis)
        self._honest: Job[HonestError | None] | None = None
        self._pictures: dict[int, Picture] = {}

    @property
    def found(self) -> AutoSelection:
        """Once the search has ended. A refusal is raised here."""
        return self.search.result.result()

    @property
    def honest(self) -> Job[HonestError | None]:
        """It starts when it is first asked for."""
        if self._honest is None:
            self._honest = Job(self.found.honest_error, self.search.basis)
        return self._honest

    def picture(self, step: int) -> Picture:
        if step not in self._pictures:
            self._pictures[step] = self.found.picture(step)
        return self._pictures[step]
