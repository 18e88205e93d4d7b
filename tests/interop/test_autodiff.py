import numpy as np
import pytest

import psicore as pc
from helpers import check_gradient, problem

P = problem(6, 3, 2, 2)
KERNEL, A = P["kernel"] + pc.kernels.Linear(0.2), np.array([[2.0, 0.3], [0.3, 1.0]])


def with_scales(name):
    return lambda lib, scales, *arrays: getattr(lib, name)(
        KERNEL, *arrays, params={"0.lengthscale": scales}
    )


def elementwise(name):
    first = {"polygamma": [2.0], "gamma": [], "beta": []}.get(
        name, [1.5, 2.5][: getattr(pc.special, name).nin - 1] if "inc" in name else []
    )
    last = [3.0] * (name == "multigammaln")
    count = getattr(pc.special, name).nin - len(first) - len(last)
    arrays = [np.array([0.6, 0.8]) + 2 * len(last), np.array([[0.3], [0.4]])][:count]
    return lambda lib, *xs: getattr(lib.special, name)(*first, *xs, *last), arrays


SCALES = P["kernel"].lengthscale
CALLS = {
    "bayesian_gplvm": (
        with_scales("bayesian_gplvm"),
        [SCALES, P["mean"], P["var"], P["Y"], P["Z"], np.array(0.3)],
    ),
    "sparse_gp": (with_scales("sparse_gp"), [SCALES, P["mean"], P["Y"], P["Z"], P["var"][:, 0]]),
    "exact_gp": (with_scales("exact_gp"), [SCALES, P["mean"], P["Y"][:, 0], np.array(0.3)]),
    "psi_statistics": (with_scales("psi_statistics"), [SCALES, P["mean"], P["var"], P["Z"]]),
    "kernel_matrix": (with_scales("kernel_matrix"), [SCALES, P["mean"], P["Z"]]),
    "cholesky": (lambda lib, A: lib.cholesky(A + A.T), [A]),
    "cho_solve": (lambda lib, L, B: lib.cho_solve(L, B), [A, A[0]]),
    "solve_triangular": (
        lambda lib, L, B: lib.solve_triangular(L, B, transposed=True),
        [A, P["Z"].T],
    ),
}
CALLS |= {
    name: elementwise(name) for name in set(pc.special.__all__) - {"gammasgn", "multidigamma"}
}
every_call = pytest.mark.parametrize("name", sorted(CALLS))


@pytest.fixture
def torch():
    return pytest.importorskip("torch"), pytest.importorskip("psicore.interop.torch")


@pytest.fixture
def jax():
    library = pytest.importorskip("jax")
    library.config.update("jax_enable_x64", True)
    return library, pytest.importorskip("psicore.interop.jax")


@every_call
def test_torch_gradcheck(torch, name):
    (torch, ours), (call, arrays) = torch, CALLS[name]
    assert torch.autograd.gradcheck(
        lambda *xs: call(ours, *xs), [torch.tensor(array, requires_grad=True) for array in arrays]
    )


@every_call
def test_jax_jit_grad_and_vmap(jax, name):
    (jax, ours), (call, arrays) = jax, CALLS[name]
    arguments = {str(i): array for i, array in enumerate(arrays)}
    total = jax.jit(
        lambda xs: sum((part**2).sum() for part in jax.tree.leaves(call(ours, *xs.values())))
    )
    grads = jax.grad(total)(arguments)
    check_gradient(lambda **xs: float(total(xs)), arguments, grads)
    batch = jax.vmap(jax.grad(total))(
        {key: np.stack([1.01 * x, x]) for key, x in arguments.items()}
    )
    np.testing.assert_allclose(batch["0"][1], grads["0"])


def test_values_and_refusals(torch, jax):
    (torch, in_torch), (jax, in_jax) = torch, jax
    expected = pc.bounds.bayesian_gplvm(**P)[0]
    assert in_torch.bayesian_gplvm(**P).item() == in_jax.bayesian_gplvm(**P) == expected
    x = torch.tensor(2.0, requires_grad=True)
    assert in_torch.special.gammaln(x).dtype == torch.float32
    with pytest.raises(ValueError, match="on meta"):
        in_torch.cholesky(torch.eye(2, device="meta"))
    for call in [
        lambda: torch.autograd.grad(in_torch.special.gammaln(x), x, create_graph=True)[
            0
        ].backward(),
        lambda: jax.grad(jax.grad(in_jax.special.gammaln))(2.0),
        lambda: in_torch.special.gammainc(x, 1.0).backward(),
        lambda: jax.grad(in_jax.special.gammainc)(2.0, 1.0),
    ]:
        with pytest.raises(NotImplementedError, match="derivative"):
            call()
