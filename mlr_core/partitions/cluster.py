"""Partitions that Dask works through, on threads or on a cluster. Only summaries and factors come back."""

import hashlib
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from itertools import accumulate
from typing import Any, TypeVar

import pandas as pd

from mlr_core import text
from mlr_core.errors import ChoiceError, ReadError
from mlr_core.partitions.files import FileBlocks
from mlr_core.partitions.layout import Blocks, Layout, Met, Progress, levels_of
from mlr_core.reading import Table, read_blocks
from mlr_core.recipe import Reading

T = TypeVar("T")
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30


@dataclass(frozen=True)
class Partition:
    blocks: Callable[[Any], Iterable[Table]]
    argument: Any
    """A path, or a Delayed that Dask turns into a DataFrame first."""
    label: str = ""


class DaskBlocks(Blocks):
    """A Source. A first pass counts each partition's rows and agrees on the levels."""

    def __init__(
        self, name: str, reading: Reading, first: Table, partitions: Sequence[Partition], identity: str, data: Any
    ) -> None:
        self.name, self.reading, self.partitions, self._data = name, reading, partitions, data
        self.layout = Layout.of(first)
        self.kinds, self.settled, self.codes = first.kinds, first.settled, tuple(first.codes)
        self.digest = hashlib.sha256(identity.encode()).hexdigest()
        self.progress: Progress | None = None
        self._passes = 0

    @classmethod
    def of_frame(cls, frame: Any, reading: Reading | None = None) -> "DaskBlocks":
        reading, parts = reading or Reading(), frame.to_delayed()
        filled = next((rows for part in parts if len(rows := part.compute())), None)
        if filled is None:
            raise ReadError("The Dask DataFrame has no rows.")
        first = Table.from_frame(filled, reading=reading)
        rules = Layout.of(first).reading
        partitions = [
            Partition(partial(_frame_blocks, rules, f"partition {at}"), part) for at, part in enumerate(parts)
        ]
        return cls("table", reading, first, partitions, str([part.key for part in parts]), frame)

    @classmethod
    def of_files(cls, files: FileBlocks) -> "DaskBlocks":
        """Each file is a partition. The workers must find the files under the same paths."""
        partitions = [
            Partition(
                partial(read_blocks, reading=files.reading_for(file), rows_per_block=files.rows_per_block),
                file.resolve(),
                files.label_of(file),
            )
            for file in files.files
        ]
        first = next(iter(partitions[0].blocks(partitions[0].argument)))
        source = cls(files.name, files.reading, first, partitions, "", files)
        source.digest, source.progress = files.digest, files.progress
        return source

    @cached_property
    def met(self) -> Met:  # type: ignore[override]
        return reduce(operator.or_, (met for _, _, met in self._census))

    def reread(self, reading: Reading) -> "DaskBlocks":
        return (
            self.of_files(self._data.reread(reading))
            if isinstance(self._data, FileBlocks)
            else self.of_frame(self._data, reading)
        )

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        first_rows = accumulate((rows for rows, _, _ in self._census), initial=1)
        jobs = [partial(_work_through, self.layout, work, first_row) for first_row in first_rows]
        for results in self._run(jobs[:-1]):
            yield from results

    @cached_property
    def _census(self) -> list[tuple[int, list[dict[str, list[str]]], Met]]:
        census = self._run([partial(_count, self.layout, partition.label) for partition in self.partitions])
        for _, levels_by_block, _ in census:
            for levels in levels_by_block:
                self.layout.meet(levels)
        return census

    def _run(self, jobs: Sequence[Callable[[Iterable[Table]], T]]) -> list[T]:
        """Dask runs a task again elsewhere if its worker dies."""
        from dask.base import compute
        from dask.delayed import delayed

        self._passes += 1
        tasks = [
            delayed(partial(_on_partition, job, partition.blocks))(partition.argument)
            for job, partition in zip(jobs, self.partitions, strict=True)
        ]
        if self.progress is None:
            return list(compute(*tasks))
        from distributed import as_completed, get_client

        futures = get_client().compute(tasks)
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            self.progress(self._passes, done / len(futures))
        return [future.result() for future in futures]


def _on_partition(job: Callable[[Iterable[Table]], T], blocks: Callable[[Any], Iterable[Table]], argument: Any) -> T:
    return job(blocks(argument))


def _frame_blocks(reading: Reading, name: str, frame: pd.DataFrame) -> list[Table]:
    return [Table.from_frame(frame, name, reading)] if len(frame) else []


def _count(layout: Layout, label: str, blocks: Iterable[Table]) -> tuple[int, list[dict[str, list[str]]], Met]:
    rows, levels, met = 0, [], Met()
    for block in blocks:
        rows += len(block.frame)
        levels.append(levels_of(layout.checked(block)))
        met.add(block, label)
    return rows, levels, met


def _work_through(
    layout: Layout, work: Callable[[pd.DataFrame], T], first_row: int, blocks: Iterable[Table]
) -> list[T]:
    results = []
    for block in blocks:
        results.append(work(layout.placed(layout.checked(block), first_row)))
        first_row += len(block.frame)
    return results


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send Dask's work to the scheduler at this address."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ChoiceError("A scheduler needs Dask; install the extra with pip install '.[dask]'.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise ChoiceError(f"No Dask scheduler answers at {text.quoted(address)}; check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            yield
        except TimeoutError:
            raise ChoiceError(f"The scheduler at {text.quoted(address)} has no workers; start some.") from None
        except KilledWorker:
            raise ReadError("One partition killed every worker that tried it; give the workers more memory.") from None
