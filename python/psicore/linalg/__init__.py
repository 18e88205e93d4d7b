"""The Cholesky factorisation and what is done with the factor, for (..., n, n) stacks.

Leading axes broadcast. Only the lower triangle of A or L is read. Results are float32 if all the
operands are, and otherwise float64. `out` may be any array of the result's shape and type.
"""

from psicore.linalg._factor import (
    CholeskyError,
    cholesky,
    cholesky_downdate,
    cholesky_ex,
    cholesky_jittered,
    cholesky_update,
)
from psicore.linalg._gradients import (
    cho_inverse_vjp,
    cho_logdet_vjp,
    cho_solve_vjp,
    cholesky_downdate_vjp,
    cholesky_update_vjp,
    cholesky_vjp,
    solve_triangular_vjp,
    squared_mahalanobis_vjp,
)
from psicore.linalg._solve import (
    cho_inverse,
    cho_logdet,
    cho_solve,
    solve_triangular,
    squared_mahalanobis,
)

__all__ = [
    "CholeskyError",
    "cho_inverse",
    "cho_inverse_vjp",
    "cho_logdet",
    "cho_logdet_vjp",
    "cho_solve",
    "cho_solve_vjp",
    "cholesky",
    "cholesky_downdate",
    "cholesky_downdate_vjp",
    "cholesky_ex",
    "cholesky_jittered",
    "cholesky_update",
    "cholesky_update_vjp",
    "cholesky_vjp",
    "solve_triangular",
    "solve_triangular_vjp",
    "squared_mahalanobis",
    "squared_mahalanobis_vjp",
]
