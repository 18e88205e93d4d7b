"""psicore's differentiable functions, described once for every autodiff library."""

from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from psicore import bounds, linalg, psi, special, stats
from psicore._layer import DEFAULT_JITTER
from psicore.kernels import Kernel
from psicore.kernels._base import require_kernel

Arrays = Sequence[Any]
Params = Mapping[str, Any] | None

NO_SECOND_DERIVATIVE = "psicore's functions have no second or forward-mode derivatives"


class Operation(NamedTuple):
    """On NumPy arrays. Without `backward` there is one output, a number, and forward gives its
    gradients after it."""

    forward: Callable[..., Arrays]
    shapes: Callable[..., Sequence[tuple[int, ...]]]  # of what forward gives, from the inputs'
    backward: Callable[..., Arrays] | None = None  # of the inputs, outputs and cotangents
    constant: tuple[int, ...] = ()  # the inputs that have no derivative
    batches: bool = False  # whether leading axes just pass through

    def require_derivatives(self, wanted: Sequence[bool]) -> None:
        if missing := [i for i in self.constant if wanted[i]]:
            raise NotImplementedError(
                f"psicore has no derivative for argument {missing[0]} of this function"
            )


def _gamma_density(a: Any, x: Any) -> Any:
    return stats.Gamma(a).pdf(x)


def _log_beta_partials(a: Any, b: Any) -> Arrays:
    return special.digamma(a) - special.digamma(a + b), special.digamma(b) - special.digamma(a + b)


# From the value y and the arguments, the derivative for each argument that has one
_PARTIALS: dict[str, Callable[..., Arrays]] = {
    "gamma": lambda y, x: [y * special.digamma(x)],
    "gammaln": lambda y, x: [special.digamma(x)],
    "digamma": lambda y, x: [special.trigamma(x)],
    "trigamma": lambda y, x: [special.polygamma(2, x)],
    "digammainv": lambda y, x: [1 / special.trigamma(y)],
    "polygamma": lambda y, n, x: [None, special.polygamma(n + 1, x)],
    "multigammaln": lambda y, a, d: [special.multidigamma(a, d), None],
    "betaln": lambda y, a, b: _log_beta_partials(a, b),
    "beta": lambda y, a, b: [y * each for each in _log_beta_partials(a, b)],
    "log_poch": lambda y, x, m: [
        special.digamma(x + m) - special.digamma(x),
        special.digamma(x + m),
    ],
    "log_binom": lambda y, n, k: [
        special.digamma(n + 1) - (rest := special.digamma(n - k + 1)),
        rest - special.digamma(k + 1),
    ],
    "gammainc": lambda y, a, x: [None, _gamma_density(a, x)],
    "gammaincc": lambda y, a, x: [None, -_gamma_density(a, x)],
    "gammaincinv": lambda y, a, p: [None, 1 / _gamma_density(a, y)],
    "gammainccinv": lambda y, a, p: [None, -1 / _gamma_density(a, y)],
    "log_gammainc": lambda y, a, x: [None, np.exp(stats.Gamma(a).logpdf(x) - y)],
    "log_gammaincc": lambda y, a, x: [None, -np.exp(stats.Gamma(a).logpdf(x) - y)],
    "betainc": lambda y, a, b, x: [None, None, stats.Beta(a, b).pdf(x)],
    "betaincc": lambda y, a, b, x: [None, None, -stats.Beta(a, b).pdf(x)],
    "betaincinv": lambda y, a, b, p: [None, None, 1 / stats.Beta(a, b).pdf(y)],
    "betainccinv": lambda y, a, b, p: [None, None, -1 / stats.Beta(a, b).pdf(y)],
    "log_betainc": lambda y, a, b, x: [None, None, np.exp(stats.Beta(a, b).logpdf(x) - y)],
    "log_betaincc": lambda y, a, b, x: [None, None, -np.exp(stats.Beta(a, b).logpdf(x) - y)],
}


class Functions:
    """The functions of one library. A kernel's parameters are constants, unless `params` has arrays
    of that library to put in their place, by the names in `kernel.params`."""

    def __init__(self, apply: Callable[..., Arrays], broadcast: Callable[..., Arrays]) -> None:
        self._apply, self._broadcast = apply, broadcast
        self.special = SimpleNamespace(**{name: self._special(name) for name in _PARTIALS})

    def bayesian_gplvm(
        self,
        kernel: Kernel,
        mean: Any,
        var: Any,
        Y: Any,
        Z: Any,
        noise: Any,
        jitter: float = DEFAULT_JITTER,
        *,
        params: Params = None,
    ) -> Any:
        """The value of bounds.bayesian_gplvm."""
        return self._bound(
            bounds.bayesian_gplvm,
            kernel,
            params,
            {"mean": mean, "var": var, "Y": Y, "Z": Z, "noise": noise},
            jitter,
        )

    def sparse_gp(
        self,
        kernel: Kernel,
        X: Any,
        Y: Any,
        Z: Any,
        noise: Any,
        jitter: float = DEFAULT_JITTER,
        *,
        params: Params = None,
    ) -> Any:
        """The value of bounds.sparse_gp."""
        return self._bound(
            bounds.sparse_gp, kernel, params, {"X": X, "Y": Y, "Z": Z, "noise": noise}, jitter
        )

    def exact_gp(self, kernel: Kernel, X: Any, Y: Any, noise: Any, *, params: Params = None) -> Any:
        """The value of bounds.exact_gp."""
        return self._bound(bounds.exact_gp, kernel, params, {"X": X, "Y": Y, "noise": noise})

    def psi_statistics(
        self, kernel: Kernel, mean: Any, var: Any, Z: Any, *, params: Params = None
    ) -> Any:
        """As psi.statistics."""
        call = _KernelCall(kernel, params, {"mean": mean, "var": var, "Z": Z})
        operation = Operation(
            lambda *inputs: psi.statistics(*call.bind(inputs)),
            lambda mean, var, Z, *_: [mean[:1], mean[:1] + Z[:1], 2 * Z[:1]],
            lambda inputs, _, cotangents: call.listed(
                psi.statistics_vjp(cotangents, *call.bind(inputs))
            ),
        )
        return tuple(self._apply(operation, *call.inputs))

    def kernel_matrix(self, kernel: Kernel, X: Any, Y: Any = None, *, params: Params = None) -> Any:
        """As kernel(X, Y)."""
        call = _KernelCall(kernel, params, {"X": X} if Y is None else {"X": X, "Y": Y})

        def backward(inputs: Arrays, _: Arrays, cotangents: Arrays) -> Arrays:
            own, *points = call.bind(inputs)
            return call.listed(own.vjp(cotangents[0], *points))

        def shapes(*given: Any) -> Any:
            left, right = given[0], given[0 if Y is None else 1]
            return [(*np.broadcast_shapes(left[:-2], right[:-2]), left[-2], right[-2])]

        return self._apply(
            Operation(lambda *inputs: [Kernel.__call__(*call.bind(inputs))], shapes, backward),
            *call.inputs,
        )[0]

    def cholesky(self, A: Any) -> Any:
        """As linalg.cholesky. The gradient is symmetric."""
        return self._apply(
            Operation(
                lambda A: [linalg.cholesky(A)],
                lambda A: [A],
                lambda _, L, G: [linalg.cholesky_vjp(*G, *L)],
                batches=True,
            ),
            A,
        )[0]

    def cho_solve(self, L: Any, B: Any) -> Any:
        """As linalg.cho_solve."""
        return self._solve(linalg.cho_solve, linalg.cho_solve_vjp, L, B)

    def solve_triangular(self, L: Any, B: Any, *, transposed: bool = False) -> Any:
        """As linalg.solve_triangular."""
        return self._solve(
            linalg.solve_triangular, linalg.solve_triangular_vjp, L, B, transposed=transposed
        )

    def _solve(self, solve: Any, vjp: Any, L: Any, B: Any, **options: bool) -> Any:
        operation = Operation(
            lambda L, B: [solve(L, B, **options)],
            lambda L, B: [np.broadcast_shapes(L[:-2], B[:-2]) + B[-2:]],
            lambda inputs, _, G: list(vjp(*G, *inputs, **options).values()),
        )
        return self._apply(operation, L, B)[0]

    def _bound(
        self, bound: Any, kernel: Kernel, params: Params, arrays: dict[str, Any], *options: float
    ) -> Any:
        call = _KernelCall(kernel, params, arrays)

        def forward(*inputs: Any) -> Arrays:
            value, grads = bound(*call.bind(inputs), *options)
            return [
                value,
                *(
                    np.reshape(grad, np.shape(at))
                    for grad, at in zip(call.listed(grads), inputs, strict=True)
                ),
            ]

        return self._apply(Operation(forward, lambda *shapes: [(), *shapes]), *call.inputs)[0]

    def _special(self, name: str) -> Callable[..., Any]:
        function, partials = getattr(special, name), _PARTIALS[name]
        operation = Operation(
            lambda *inputs: [function(*inputs)],
            lambda *shapes: shapes[:1],
            lambda inputs, y, G: [
                G[0] * (0 if each is None else each) for each in partials(*y, *inputs)
            ],
            tuple(
                i
                for i, each in enumerate(partials(0.5, *[1.0] * (function.nin - 1), 0.5))
                if each is None
            ),
            batches=True,
        )
        return lambda *arguments: self._apply(operation, *self._broadcast(*arguments))[0]


class _KernelCall:
    """The inputs are the arrays, then the parameters."""

    def __init__(self, kernel: Kernel, params: Params, arrays: dict[str, Any]) -> None:
        require_kernel(kernel)
        self.kernel, self.names, self.params = kernel, list(arrays), list(params or {})
        self.inputs = [*arrays.values(), *(params or {}).values()]

    def bind(self, inputs: Arrays) -> list[Any]:
        count = len(self.names)
        return [
            self.kernel.replace(**dict(zip(self.params, inputs[count:], strict=True))),
            *inputs[:count],
        ]

    def listed(self, grads: dict[str, Any]) -> Arrays:
        of_params = [grads["kernel"][name] for name in self.params]
        return [grads[name] for name in self.names] + of_params
