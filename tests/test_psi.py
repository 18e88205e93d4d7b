import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss

import psicore as pc
import twins
from helpers import check_gradient, problem

pytestmark = pytest.mark.every_isa
SIZES = [(1, 1, 1), (9, 5, 2), (133, 25, 3), (300, 50, 11), (0, 3, 2), (4, 0, 2), (4, 3, 0)]


def inputs(N, M, Q):
    return {k: v for k, v in problem(N, M, Q, 1).items() if k not in ("Y", "noise")}


@pytest.mark.parametrize("size", SIZES)
def test_statistics_match_the_textbook(size):
    psi0, psi1, psi2 = twins.psi_by_row(**inputs(*size))
    found = pc.psi.statistics(**inputs(*size))
    for got, expected in zip(found, (psi0, psi1, psi2.sum(0)), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-12, strict=True)
    np.testing.assert_array_equal(found[2], found[2].T)


@pytest.mark.parametrize("kernel", [pc.kernels.RBF([0.9, 1.4], 2.0), twins.Dot(0.7)], ids=repr)
def test_statistics_match_quadrature(kernel):
    _, mean, var, Z = inputs(1, 6, 2).values()
    nodes, weights = hermegauss(60)
    X = mean + np.sqrt(var) * np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    weights, K = np.outer(weights, weights).ravel() / (2 * np.pi), kernel(X, Z)
    expected = [weights @ kernel.diag(X)], [weights @ K], (weights * K.T) @ K
    for got, exact in zip(pc.psi.statistics(kernel, mean, var, Z), expected, strict=True):
        np.testing.assert_allclose(got, exact, rtol=1e-10)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "change", [{}, {"kernel": pc.kernels.RBF(1.2)}, {"kernel": twins.Dot(0.7)}]
)
def test_gradient(size, change):
    arguments, rng = {**inputs(*size), **change}, np.random.default_rng(2)
    cotangents = [rng.normal(size=psi.shape) for psi in pc.psi.statistics(**arguments)]

    def total(**at):
        return sum(map(np.vdot, cotangents, pc.psi.statistics(**at)))

    check_gradient(total, arguments, pc.psi.statistics_vjp(cotangents, **arguments))


def test_certain_inputs_give_kernel_matrices():
    kernel, mean, var, Z = inputs(20, 7, 2).values()
    _, psi1, psi2 = pc.psi.statistics(kernel, mean, 0 * var, Z)
    np.testing.assert_allclose(psi1, kernel(mean, Z), rtol=1e-13)
    np.testing.assert_allclose(psi2, psi1.T @ psi1, rtol=1e-13)


@pytest.mark.parametrize("distance", [10, 40, 1e3, 1e8, 1e100])
@pytest.mark.parametrize("var", [1e-12, 1, 1e6])
def test_far_points_vanish(distance, var):
    arguments = (
        pc.kernels.RBF(),
        np.zeros((3, 1)),
        np.full((3, 1), var),
        np.array([[0.0], [distance]]),
    )
    expected = twins.psi_by_row(*arguments)[2].sum(0)
    np.testing.assert_allclose(pc.psi.statistics(*arguments)[2], expected, rtol=1e-9, atol=1e-140)


def test_cotangents_are_checked():
    with pytest.raises(ValueError, match=r"dpsi1 must have shape \(4, 3\)"):
        pc.psi.statistics_vjp([np.ones(4), np.ones((3, 4)), np.eye(3)], **inputs(4, 3, 2))
