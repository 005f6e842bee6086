"""Whether `regress fit` reads its data whole, block by block, or on a cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mlr_core.base import limits

if TYPE_CHECKING:
    from mlr_core.choices.recipe import Reading
    from mlr_core.reading import Source

Reader = Callable[["Reading"], "Source"]


@Parameter(name="*", group="Large data")
@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The options for data that is too large to read whole."""

    blocks: Annotated[bool | None, Parameter(negative="--no-blocks")] = None
    """Read block by block in bounded memory. By default, for folders and for files over 512 MB."""
    scheduler: str | None = None
    """The address of a Dask scheduler. Its workers take a file each, and must find it under the same path."""

    @contextmanager
    def reader(self, path: Path, needs_all_rows: bool) -> Iterator[Reader]:
        """Give a function that opens the data with a `Reading`. Any cluster stays connected within the block."""
        from mlr_core.data.partitions import FileBlocks, is_large
        from mlr_core.reading import read

        limit = limits.MAX_FILE_BYTES if needs_all_rows else limits.BLOCKWISE_FROM_BYTES
        if self.scheduler is not None:
            from mlr_core.data.partitions.cluster import DaskBlocks, connected

            with connected(self.scheduler):
                yield lambda reading: DaskBlocks(FileBlocks(path, reading), reading)
        else:
            in_blocks = is_large(path, limit) if self.blocks is None else self.blocks
            yield partial(FileBlocks if in_blocks else read, path)
