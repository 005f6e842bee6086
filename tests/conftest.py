import os

import pytest

# The matrices in tests are small, and BLAS threads only get in the way. NumPy must be imported after this.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def wide_frame():
    """`wide_frame(rows, columns)`: noise in x0, x1… and a `y` that x0 and x1 drive."""

    def build(rows, columns):
        import numpy as np
        import pandas as pd

        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
        return frame.assign(y=5 * frame.x0 - 3 * frame.x1 + random.normal(size=rows))

    return build
