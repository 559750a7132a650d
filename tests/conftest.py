"""Settings for the whole suite."""

import os
import signal

from hypothesis import HealthCheck, settings

# The matrices are small and the tests run side by side, so BLAS threads only get in the way.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A shell starts a background job with Ctrl-C ignored, which would hang the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
