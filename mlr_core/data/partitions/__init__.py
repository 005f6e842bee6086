"""Sources that never hold all their rows: large files, folders of files, and Dask's partitions."""

from mlr_core.data.partitions.files import FileBlocks, is_large

__all__ = ["FileBlocks", "is_large"]
