"""What the app and the command line share."""

import os
from pathlib import Path

# A toggle's matrices are too small to share out, and the browser needs a core too. Read when NumPy is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE / "assets"
SITE = _PACKAGE / "site" if (_PACKAGE / "site").is_dir() else _PACKAGE.parent
"""The folder of app.py and pages/: inside the package in a wheel, beside it in a checkout."""
