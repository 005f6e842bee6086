"""Most of a small job's time is its imports. These make them shorter, for a process that soon ends."""

import gc
import importlib.util
import sys
import threading

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_IMPORT_SECONDS = 1.0


def collect_garbage_later() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.disable()
    collecting = threading.Timer(_IMPORT_SECONDS, gc.enable)
    collecting.daemon = True
    collecting.start()


def defer_numpys_tools() -> None:
    """SciPy imports all of NumPy, its Fortran wrapper and test helpers too. These now load when first used."""
    for name in ("f2py", "testing"):
        if (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(sys.modules["numpy"], name, module)
