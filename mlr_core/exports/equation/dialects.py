"""The tree's operations in SQL, and what each database does its own way. A blank is NULL.

In a template, :a to :d are the arguments, or :a is the column that is read. An operation that could stop a query, such
as the logarithm of 0, is guarded so that it gives NULL.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from mlr_core.choices.expressions.decimals import SMALLEST_ROUNDED, SUM_DIGITS

_LARGEST = "1.7976931348623e308"
_SCALE = f"POWER(10e0, GREATEST({SUM_DIGITS - 1} - FLOOR(LOG10(GREATEST(ABS(:a), ABS(:b), {SMALLEST_ROUNDED}))), 0))"
_LOG_OF_POWER = ":b * LN(ABS(NULLIF(:a, 0)))"
TEMPLATES = {
    **{symbol: f":a {symbol} :b" for symbol in "+-*"},
    "/": ":a / NULLIF(:b, 0)",
    "plus": f"ROUND((:a + :b) * {_SCALE}) / {_SCALE}",
    "negative": "-:a",
    **{name: f"{name.upper()}(:a)" for name in ("abs", "floor", "sin", "cos")},
    "nearest": "ROUND(:a)",
    "ln": "CASE WHEN :a > 0 THEN LN(:a) END",
    "exp": "CASE WHEN :a < -745 THEN 0e0 WHEN :a < 709.78 THEN EXP(:a) END",
    "sqrt": "CASE WHEN :a >= 0 THEN SQRT(:a) END",
    "power": (
        "CASE WHEN :a = 0 THEN CASE WHEN :b > 0 THEN 0e0 WHEN :b = 0 THEN 1e0 END"
        " WHEN :a < 0 AND :b <> FLOOR(:b) THEN NULL"
        f" WHEN {_LOG_OF_POWER} < -745 THEN 0e0 WHEN {_LOG_OF_POWER} < 709.78 THEN POWER(:a, :b) END"
    ),
    "finite": f"CASE WHEN ABS(:a) <= {_LARGEST} THEN :a END",
    "fill": "COALESCE(:a, :b)",
    "if_less": "CASE WHEN :a < :b THEN :c WHEN :a >= :b THEN :d END",
    "if_equal": "CASE WHEN :a = :b THEN :c WHEN :a <> :b THEN :d END",
    "has_digit": "CASE WHEN REGEXP_REPLACE(:a, '[0-9]', '') <> :a THEN 1e0 ELSE 0e0 END",
    "same": "CASE WHEN :a = :b THEN 1e0 WHEN :a <> :b THEN 0e0 END",
}


class Dialect(NamedTuple):
    """One database's SQL."""

    title: str
    sqlglot: str
    """Its name in sqlglot."""
    shape: Literal["exclude", "subquery", "apply"]
    """How the steps are kept out of the result: by `* EXCLUDE`, in a subquery for each row, or by CROSS APPLY."""
    templates: Mapping[str, str]
    """How it reads columns and texts, and any other operation that it spells differently."""
    is_run: bool = False
    """Whether the tests run it. Otherwise they only parse it."""
    ignores_case: bool = True
    """Whether two quoted names that differ only in case are one column."""
    name_bytes: int | None = None
    """How much of a name it keeps, if it cuts long ones short."""


def _finite(number: str) -> str:
    return TEMPLATES["finite"].replace(":a", number)


def _folded(replace_all: str = "") -> str:
    spaced = f"REGEXP_REPLACE(:a, '[[:space:]]+', ' '{replace_all})"
    return f"REGEXP_REPLACE(LOWER(TRIM({spaced})), '[.]$', '')"


_FOLDED_WITHOUT_PATTERNS = "RTRIM(LOWER(TRIM(REPLACE(REPLACE(REPLACE(:a, CHAR(9), ' '), '  ', ' '), '  ', ' '))), '.')"
_IS_NUMERAL = "~ '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?([0-9]?[0-9]|[012][0-9][0-9]))? *$'"
# SQLite casts any text to a number, but only a numeral then equals that number.
_SQLITE_NUMBER = f"CASE WHEN TYPEOF(:a) = 'integer' OR CAST(:a AS REAL) = :a THEN {_finite('CAST(:a AS REAL)')} END"

DIALECTS = {
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        "exclude",
        {
            # By way of its text, single precision widens to its shortest decimal.
            "number": (
                "CASE WHEN NOT ISFINITE(TRY_CAST(:a AS DOUBLE)) THEN NULL"
                " WHEN TYPEOF(:a) = 'FLOAT' THEN TRY_CAST(CAST(:a AS TEXT) AS DOUBLE) ELSE TRY_CAST(:a AS DOUBLE) END"
            ),
            "date": "EPOCH(TRY_CAST(:a AS TIMESTAMP)) / 86400e0",
            "text": 'TRIM(CAST(:a AS TEXT)) COLLATE "binary"',
            "digits": _finite("TRY_CAST(:a AS DOUBLE)"),
            "folded": _folded(", 'g'"),
        },
        is_run=True,
    ),
    "postgresql": Dialect(
        "PostgreSQL",
        "postgres",
        "subquery",
        {
            "number": (
                f"CASE WHEN CAST(:a AS TEXT) {_IS_NUMERAL} THEN CAST(CAST(:a AS TEXT) AS DOUBLE PRECISION)"
                " WHEN CAST(:a AS TEXT) = 'true' THEN 1 WHEN CAST(:a AS TEXT) = 'false' THEN 0 END"
            ),
            "date": (
                "CASE WHEN ISFINITE(CAST(:a AS TIMESTAMP))"
                " THEN CAST(EXTRACT(EPOCH FROM CAST(:a AS TIMESTAMP)) AS DOUBLE PRECISION) / 86400 END"
            ),
            "text": "TRIM(CAST(:a AS TEXT))",
            "digits": f"CASE WHEN :a {_IS_NUMERAL} THEN CAST(:a AS DOUBLE PRECISION) END",
            "folded": _folded(", 'g'"),
            "plus": TEMPLATES["plus"].replace("LOG10(", "LOG("),
        },
        is_run=True,
        ignores_case=False,
        name_bytes=63,
    ),
    "sqlite": Dialect(
        "SQLite",
        "sqlite",
        "subquery",
        {
            "number": _SQLITE_NUMBER,
            # What follows the seconds or the milliseconds is a time zone, and the model goes by the clock.
            "date": (
                "CASE WHEN :a GLOB '[0-9][0-9][0-9][0-9]-*' THEN ROUND((JULIANDAY("
                "SUBSTRING(:a, 1, CASE WHEN SUBSTRING(:a, 20, 1) = '.' THEN 23 ELSE 19 END)"
                ") - 2440587.5) * 86400000) / 86400000e0 END"
            ),
            "text": "TRIM(:a) COLLATE BINARY",
            "digits": _SQLITE_NUMBER,
            "has_digit": "CASE WHEN :a GLOB '*[0-9]*' THEN 1e0 ELSE 0e0 END",
            "folded": _FOLDED_WITHOUT_PATTERNS,
            "plus": TEMPLATES["plus"].replace("GREATEST", "MAX"),
        },
        is_run=True,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        "exclude",
        {
            "number": _finite("SAFE_CAST(:a AS FLOAT64)"),
            "date": "UNIX_MICROS(SAFE_CAST(:a AS TIMESTAMP)) / 86400e6",
            "text": "TRIM(CAST(:a AS STRING))",
            "digits": _finite("SAFE_CAST(:a AS FLOAT64)"),
            "folded": _folded(),
        },
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        "exclude",
        {
            "number": _finite("CAST(:a AS DOUBLE)"),
            "date": "CAST(DATE_PART(EPOCH_MILLISECOND, CAST(:a AS TIMESTAMP_NTZ)) AS DOUBLE) / 86400000",
            "text": "TRIM(CAST(:a AS VARCHAR))",
            "digits": _finite("TRY_CAST(:a AS DOUBLE)"),
            "folded": _folded(),
            # Its constants are decimals, whose quotients keep few digits.
            "/": "CAST(:a AS DOUBLE) / NULLIF(:b, 0)",
            "plus": TEMPLATES["plus"].replace("LOG10(", "LOG(10, "),
        },
        ignores_case=False,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        "tsql",
        "apply",
        {
            "number": "CAST(:a AS FLOAT)",
            "date": "DATEDIFF_BIG(MILLISECOND, '1970-01-01', CAST(:a AS DATETIME2)) / 86400e3",
            "text": "TRIM(CAST(:a AS NVARCHAR(MAX))) COLLATE Latin1_General_BIN2",
            "digits": "TRY_CAST(NULLIF(:a, '') AS FLOAT)",
            "folded": _FOLDED_WITHOUT_PATTERNS,
            "has_digit": "CASE WHEN :a LIKE '%[0-9]%' THEN 1e0 ELSE 0e0 END",
            "nearest": "ROUND(:a, 0)",
            "plus": f"ROUND((:a + :b) * {_SCALE}, 0) / {_SCALE}",
        },
    ),
}
"""By the name that users give."""
OTHER_NAMES = {"postgres": "postgresql", "tsql": "sqlserver", "mssql": "sqlserver"}
