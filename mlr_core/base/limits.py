"""The stated limits. Input past one is refused before the memory is spent."""

MAX_FILE_BYTES = 2 * 1024**3
"""The largest file that is read whole. Reading block by block has no size limit."""
MAX_UNPACKED_BYTES = 1024**3
"""The most that the parts of a workbook may take once unzipped."""
MAX_SHEET_CELLS = 30_000_000
"""The most cells in the rectangle around a sheet's filled cells, or in a run of short rows once they are padded."""
MAX_TABLE_BYTES = 8 * 1024**3
"""The largest table that a packed file (Parquet, SPSS, Stata) or a ragged text file may grow into."""
MAX_COLUMNS = 10_000
MAX_LINE_BYTES = 4 * 1024**2
"""The longest row of a text file."""
MAX_CODED_COLUMNS = 2_000
"""The most columns of the design matrix, after categories become dummies."""
MAX_UNASKED_LEVELS = 500
"""A category with more levels starts set aside."""
BLOCKWISE_FROM_BYTES = 512 * 1024**2
"""Past this size, unpacked, `regress fit` reads a CSV or Parquet file block by block."""
MAX_EXPRESSION_CHARACTERS = 10_000
MAX_EXPRESSION_DEPTH = 100
"""The deepest nesting in a filter, a computed column or a formula. A long sum counts each of its steps."""
