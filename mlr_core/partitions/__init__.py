"""Sources that never hold all their rows: large files, folders of files, and Dask's partitions."""

from mlr_core.partitions.files import FileBlocks, is_large
from mlr_core.partitions.layout import Progress

__all__ = ["FileBlocks", "Progress", "is_large"]
