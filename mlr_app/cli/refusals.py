"""How the command line words a refusal: each way out becomes the options that take it."""

import shlex
from typing import Any

from mlr_core.base.errors import ANY_VALUE, MlrError, WayOut

_OPTION_NAMES = {
    "kinds": "--kind",
    "day_first": "--dates",
    "minutes_first": "--times",
    "missing_codes": "--missing-code",
    "find_missing_codes": "--missing-code",
    "na_is_level": "--na",
    "fold_levels": "--keep-spellings",
    "blank_formulas": "--formulas",
}
"""The options that are not named after their setting."""
_VALUE_NAMES: dict[str, dict[Any, str]] = {
    "decimal": {".": "point", ",": "comma"},
    "day_first": {True: "day-first", False: "month-first"},
    "find_missing_codes": {False: "none"},
    "blank_formulas": {True: "blank", False: "zero"},
}
"""The values that are typed as words, by setting."""
_WHOLE_PHRASES: dict[tuple[str, Any], str] = {
    ("find_missing_codes", False): "--keep-missing-codes",
    ("allow_rare_rows", True): "--allow-rare-rows",
    ("save", ANY_VALUE): "regress fit --save",
}
"""The settings, with their values, that are not typed as an option and a value, when they concern no one column."""


def worded(refusal: MlrError) -> str:
    """The refusal's sentence, with the options that lift it."""
    return refusal.worded(as_options)


def as_options(way_out: WayOut) -> str:
    """What to type for a way out, quoted for a shell, such as `--dates Start=day-first`."""
    return " ".join(_as_option(setting, value, way_out.column) for setting, value in way_out.changes if value != ())


def _as_option(setting: str, value: Any, column: str | None) -> str:
    """One setting as an option. A tuple of values repeats the option for each."""
    if column is None and (setting, value) in _WHOLE_PHRASES:
        return _WHOLE_PHRASES[setting, value]
    option = _OPTION_NAMES.get(setting, f"--{setting.replace('_', '-')}")
    if value is ANY_VALUE:
        return option
    values = value if isinstance(value, tuple) else [_VALUE_NAMES.get(setting, {}).get(value, value)]
    prefix = "" if column is None else f"{column}="
    arguments = [f"{prefix}{one_value}".removesuffix(".0") for one_value in values]
    return " ".join(shlex.join([option, argument]) for argument in arguments)
