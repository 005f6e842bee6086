"""Distinct column names, and the overrides that speak of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from mlr_core.base import text
from mlr_core.base.errors import ChoiceError, unknown_name
from mlr_core.choices.recipe import Reading
from mlr_core.reading.findings import Findings


def distinct_names(written: list[str], findings: Findings) -> list[str]:
    """Make the names distinct: a blank becomes "(unnamed)" and a repeat "width (2)".

    With no names at all, columns are numbered.
    """
    tidy = [re.sub(r"\s*[\r\n\t]\s*", " ", unicodedata.normalize("NFC", name).strip()) for name in written]
    if not any(tidy):
        return [f"Column {number}" for number in range(1, len(tidy) + 1)]
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    taken = set(tidy)
    for name in tidy:
        unique = name or "(unnamed)"
        while unique in names or (unique != name and unique in taken):
            copies[name] = copies.get(name, 1) + 1
            unique = f"{name} ({copies[name]})" if name else f"(unnamed {copies[name]})"
        names[unique] = None
    repeated = [name for name in copies if name]
    if repeated:
        sentence = f"More than one column is called {text.names(repeated, 'or')}; a repeat is numbered: (2), (3)…"
        findings.note("repeated_name", sentence)
    return list(names)


def apply_names(in_file: list[str], reading: Reading) -> tuple[list[str], Reading]:
    """The names to use, and the overrides under exactly those names."""
    renames = _match_names(dict(reading.renames), in_file, reading)
    used = dict(reading.renames)
    names = [used[renames[name]].strip() if name in renames else name for name in in_file]
    if reading.borrowed:  # the other file's new name may be this file's own
        taken = set(in_file) - set(renames)
        names = [old if new in taken else new for old, new in zip(in_file, names, strict=True)]
        names = _in_wanted_spelling(names, [name for name, _ in reading.kinds])
    if len(set(names)) < len(names) or not all(names):
        clash = next(name for name in names if not name or names.count(name) > 1)
        fault = f"Two columns would be called {text.quoted(clash)}" if clash else "A column's name cannot be blank"
        raise ChoiceError(f"{fault}; choose another name.")
    kinds = dict(reading.kinds)
    rules = {rules.name: rules for rules in reading.columns}
    return names, reading.but(
        kinds=tuple((name, kinds[key]) for name, key in _match_names(kinds, names, reading).items()),
        columns=tuple(rules[key].but(name=name) for name, key in _match_names(rules, names, reading).items()),
    )


def _in_wanted_spelling(names: list[str], wanted: list[str]) -> list[str]:
    """The names in the `wanted` spelling, where exactly one differs from a wanted name only in case or spacing."""
    absent = {text.folded(name): name for name in set(wanted) - set(names)}
    keys = {name: text.folded(name) for name in set(names) - set(wanted)}
    rivals = Counter(keys.values())
    return [absent.get(keys[name], name) if name in keys and rivals[keys[name]] == 1 else name for name in names]


def _match_names(wanted: Iterable[str], names: list[str], reading: Reading) -> dict[str, str]:
    """Map each column to the `wanted` name that refers to it, exactly or apart from case and spacing."""
    present = set(names)
    by_folded = {text.folded(name): name for name in reversed(names)}
    matched = {}
    for key in wanted:
        if key in present:
            matched[key] = key
        elif text.folded(key) in by_folded:
            matched.setdefault(by_folded[text.folded(key)], key)
        elif not reading.borrowed:
            raise unknown_name("column", key, names)
    return matched
