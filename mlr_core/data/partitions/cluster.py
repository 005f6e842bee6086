"""Partitions that Dask works through, on threads or on a cluster. Only summaries and factors come back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from mlr_core import progress
from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, ReadError
from mlr_core.choices.recipe import Reading
from mlr_core.data.partitions.files import FileBlocks
from mlr_core.data.partitions.layout import BlockFacts, Blocks, BlockSchema
from mlr_core.reading import Table, read_blocks

T = TypeVar("T")
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30


class Partition(NamedTuple):
    """One task's share of the rows: a function that gives its blocks, and the argument for it."""

    blocks: Callable[[Any], Iterable[Table]]
    argument: Any
    """A path, or a Delayed that Dask turns into a DataFrame first."""
    label: str = ""


class DaskBlocks(Blocks):
    """A Source over a Dask DataFrame, or over files that the workers find under the same paths, one to a partition."""

    def __init__(self, data: Any, reading: Reading) -> None:
        self._data = data
        if isinstance(data, FileBlocks):
            files = data.reread(reading)
            blocks = partial(read_blocks, rows_per_block=data.rows_per_block)
            self._partitions = [
                Partition(partial(blocks, reading=files.reading_for(file)), file.resolve(), files.label_of(file))
                for file in files.files
            ]
            super().__init__(files.name, reading, next(blocks(files.files[0], reading)), files.digest)
        else:
            parts = data.to_delayed()
            if (filled := next((rows for part in parts if len(rows := part.compute())), None)) is None:
                raise ReadError("The Dask DataFrame has no rows.")
            super().__init__("table", reading, Table.from_frame(filled, reading=reading), [part.key for part in parts])
            self._partitions = [
                Partition(partial(_frame_blocks, self.schema.reading, f"partition {at}"), part)
                for at, part in enumerate(parts)
            ]
        # A first pass numbers the rows and agrees on the levels.
        census = self._run([partial(_facts_of, self.schema, each.label) for each in self._partitions])
        for block in chain.from_iterable(census):
            self._take_in(block)
        self._first_rows = [*accumulate((sum(block.rows for block in part) for part in census[:-1]), initial=1)]

    def reread(self, reading: Reading) -> "DaskBlocks":
        return DaskBlocks(self._data, reading)

    def map(self, work: Callable[[pd.DataFrame], T]) -> Iterator[T]:
        jobs = [partial(_work_through, self.schema, work, first_row) for first_row in self._first_rows]
        return chain.from_iterable(self._run(jobs))

    def _run(self, jobs: Sequence[Callable[[Iterable[Table]], T]]) -> list[T]:
        """Run one job on each partition, and return the results in order. Dask reruns a task whose worker dies."""
        from dask.base import compute
        from dask.delayed import delayed

        tasks = [
            delayed(partial(_on_partition, job, partition.blocks))(partition.argument)
            for job, partition in zip(jobs, self._partitions, strict=True)
        ]
        if not isinstance(self._data, FileBlocks):  # on the caller's own client or threads, under Dask's own bars
            return list(compute(*tasks))
        from distributed import get_client

        return [future.result() for future in progress.each(get_client().compute(tasks), self._next_pass())]


def _on_partition(job: Callable[[Iterable[Table]], T], blocks: Callable[[Any], Iterable[Table]], argument: Any) -> T:
    return job(blocks(argument))


def _frame_blocks(reading: Reading, name: str, frame: pd.DataFrame) -> list[Table]:
    return [Table.from_frame(frame, name, reading)] if len(frame) else []


def _facts_of(schema: BlockSchema, label: str, blocks: Iterable[Table]) -> list[BlockFacts]:
    summaries = []
    for block in blocks:
        schema.checked(block)
        summaries.append(BlockFacts.of(block, label))
    return summaries


def _work_through(
    schema: BlockSchema, work: Callable[[pd.DataFrame], T], first_row: int, blocks: Iterable[Table]
) -> list[T]:
    results = []
    for block in blocks:
        results.append(work(schema.placed(schema.checked(block), first_row)))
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
