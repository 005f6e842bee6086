"""Whether `regress fit` reads its data whole, block by block, or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mlr_app.cli.output import progress_bar
from mlr_core import limits

if TYPE_CHECKING:
    from mlr_core.reading import Source
    from mlr_core.recipe import Reading

Reader = Callable[["Reading"], "Source"]


@Parameter(name="*", group="Large data")
@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    blocks: Annotated[bool | None, Parameter(negative="--no-blocks")] = None
    """Read block by block in bounded memory. By default, for folders and for files over 512 MB."""
    scheduler: str | None = None
    """The address of a Dask scheduler. Its workers take a file each, and must find it under the same path."""

    @contextmanager
    def reader(self, path: Path, needs_all_rows: bool) -> Iterator[Reader]:
        from mlr_core.partitions import FileBlocks, is_large
        from mlr_core.partitions.cluster import DaskBlocks, connected
        from mlr_core.reading import read

        limit = limits.MAX_FILE_BYTES if needs_all_rows else limits.BLOCKWISE_FROM_BYTES
        if self.scheduler is None and not (is_large(path, limit) if self.blocks is None else self.blocks):
            with progress_bar(total=None) as show:
                show(0, f"Working on {path.name}")
                yield partial(read, path)
            return
        with progress_bar() as show, ExitStack() as stack:
            blocks = partial(
                FileBlocks, path, progress=lambda number, share: show(share, f"Pass {number} over the rows")
            )
            if self.scheduler is None:
                yield blocks
            else:
                stack.enter_context(connected(self.scheduler))
                yield lambda reading: DaskBlocks.of_files(blocks(reading))
