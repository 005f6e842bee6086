"""Whether `regress fit` reads its data whole, block by block, or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mlr_core import limits

if TYPE_CHECKING:
    from mlr_core.partitions import Progress
    from mlr_core.reading import Source
    from mlr_core.recipe import Reading


@Parameter(name="*", group="Large data")
@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    blocks: Annotated[bool | None, Parameter(negative="--no-blocks")] = None
    """Read block by block in bounded memory. By default, for folders and files over 512 MB."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers share the files, one file at a time each."""

    @contextmanager
    def opened(self, path: Path, reading: "Reading", needs_all_rows: bool) -> Iterator["Source"]:
        from mlr_core.partitions import FileBlocks, is_large
        from mlr_core.reading import read

        limit = limits.MAX_FILE_BYTES if needs_all_rows else limits.BLOCKWISE_FROM_BYTES
        if self.scheduler is None and not (is_large(path, limit) if self.blocks is None else self.blocks):
            yield read(path, reading)
            return
        with _progress_bar() as progress:
            files = FileBlocks(path, reading, progress=progress)
            if self.scheduler is None:
                yield files
                return
            from mlr_core.partitions.cluster import DaskBlocks, connected

            with connected(self.scheduler):
                yield DaskBlocks.of_files(files)
                files.check_unchanged()


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    """On standard error, and only if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    with Bar(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading the rows", total=1)
        yield lambda number, share: bar.update(task, description=f"Pass {number} over the rows", completed=share)
