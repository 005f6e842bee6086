"""The kinds of option that the commands share."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from cyclopts import Parameter, Token

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
SEVERAL = Parameter(consume_multiple=True, json_list=False)
Several = Annotated[list[str] | None, SEVERAL]
"""Values after one option: `--terms a b`."""
REPEATED = Parameter(allow_leading_hyphen=True, json_list=False)
Repeated = Annotated[list[str] | None, REPEATED]
"""The option again for each value: `--at a=1 --at b=2`."""


def _in_groups(_: Any, tokens: Sequence[Token]) -> list[list[str]]:
    """Return the values of an option, with a list for each time that it was given."""
    groups: list[list[str]] = []
    for token in tokens:
        if token.index == 0:
            groups.append([])
        groups[-1].append(token.value)
    return groups


Groups = Annotated[list[Any] | None, SEVERAL, Parameter(converter=_in_groups)]
"""Several values each time that the option is given: `--block a b --block c`."""


def given(**options: Any) -> dict[str, Any]:
    """Return only the options that were typed, so that defaults live in the Recipe alone."""
    return {name: value for name, value in options.items() if value is not None}


def split(typed: str, names: Iterable[str]) -> tuple[str, str | None]:
    """Split COLUMN=VALUE, where either side may hold an equals sign. A bare COLUMN has the value None."""
    known = [name for name in names if typed == name or typed.startswith(f"{name}=")]
    name = max(known, key=len, default=typed.partition("=")[0])
    value = None if typed == name else typed[len(name) + 1 :].strip()
    if not known:
        name = name.strip().strip("`")
    return name, value


def by_column(option: str, pairs: Iterable[str] | None, names: Iterable[str], noun: str = "") -> dict[str, str]:
    """Return the values of an option that takes COLUMN=VALUE, by column. `noun` names the value in refusals."""
    values: dict[str, str] = {}
    noun = noun or option
    for pair in pairs or ():
        name, value = split(pair, names)
        if not value:
            raise ChoiceError(f"--{option} {text.quoted(pair)} names no {noun}; write it as COLUMN={noun.upper()}.")
        if values.setdefault(name, value) != value:
            raise ChoiceError(f"--{option} gives {text.quoted(name)} two {noun}s; keep one.")
    return values
