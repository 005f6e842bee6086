import os

# The matrices in tests are small, and BLAS threads only get in the way of parallel workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
