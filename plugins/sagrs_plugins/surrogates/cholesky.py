"""The one factorisation that the Gaussian processes need."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from sagrs import Array


def inverse_root(matrix: Array) -> Array:
    """L⁻¹ for matrix = LLᵀ. The diagonal is raised, in place, by as little as rounding needs."""
    for jitter in 1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-3:
        matrix.flat[:: len(matrix) + 1] *= 1 + jitter
        root, failed = dpotrf(matrix, lower=1)
        if not failed:
            return np.asarray(dtrtri(root, lower=1, overwrite_c=1)[0])
    raise np.linalg.LinAlgError("the covariance is not positive definite")
