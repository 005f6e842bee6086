"""The stated limits. Input past one is refused before the memory is spent."""

MAX_FILE_BYTES = 2 * 1024**3
"""A file read whole. Reading block by block has no size limit."""
MAX_UNPACKED_BYTES = 1024**3
"""The parts of a workbook, once unzipped."""
MAX_SHEET_CELLS = 30_000_000
"""The rectangle around a sheet's filled cells, empty cells included; also a run of short rows, once padded."""
MAX_TABLE_BYTES = 8 * 1024**3
"""The table that a packed file (Parquet, SPSS, Stata) or a ragged text file would grow into."""
MAX_COLUMNS = 10_000
MAX_LINE_BYTES = 4 * 1024**2
"""One row of a text file."""
MAX_CODED_COLUMNS = 2_000
"""Columns of the design matrix, after categories become dummies."""
MAX_UNASKED_LEVELS = 500
"""A category with more levels starts set aside."""
BLOCKWISE_FROM_BYTES = 512 * 1024**2
"""Past this size, unpacked, `regress fit` reads a CSV or Parquet file block by block."""
MAX_EXPRESSION_CHARACTERS = 10_000
MAX_EXPRESSION_DEPTH = 100
"""Operations inside one another in a filter, a computed column or a formula; a long sum counts each of its steps."""
