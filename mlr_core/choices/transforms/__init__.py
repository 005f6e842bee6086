"""The transforms, one to a file. A new file here is known to formulas, the app, predictions and every export."""

import pkgutil
from importlib import import_module

from mlr_core.base.errors import unknown_name
from mlr_core.choices.transforms.base import IDENTITY, REGISTERED, Logarithm, Transform

__all__ = ["DATE_PARTS", "FOR_NUMBERS", "FOR_TARGET", "IDENTITY", "TRANSFORMS", "Logarithm", "Transform", "named"]

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

TRANSFORMS = {each.name: each for each in sorted(REGISTERED, key=lambda each: (each.rank, each.name))}
"""By name, in the order of menus."""
FOR_NUMBERS = {name: each for name, each in TRANSFORMS.items() if each.takes == "number" and not each.time_term}
FOR_TARGET = {name: each for name, each in FOR_NUMBERS.items() if not each.learns}
DATE_PARTS = {name: each for name, each in TRANSFORMS.items() if each.takes == "date" and not each.time_term}


def named(name: str | None) -> Transform:
    """The transform with this name. None gives the identity."""
    if name is None:
        return IDENTITY
    if name not in TRANSFORMS:
        raise unknown_name("transform", name, TRANSFORMS)
    return TRANSFORMS[name]
