import numpy as np
import pytest

import psicore as pc
import twins
from helpers import check_gradient, problem

pytestmark = pytest.mark.every_isa
SIZES = [(1, 1, 1), (9, 5, 2), (133, 25, 3), (300, 50, 11), (0, 3, 2), (4, 0, 2), (4, 3, 0)]
k = pc.kernels
CLOSED = [
    k.RBF([0.9, 1.4], 2.0),
    k.Linear([0.3, 2.0]),
    k.Constant(2) + k.White(0.5),
    twins.Dot(variance=0.7) + k.White(),
    k.Linear(0.4) + k.RBF([0.9, 1.4], 2.0) + k.Constant(),
    k.RBF([0.9, 1.4], 2.0) + k.RBF(1.1, 0.5),
    k.RBF(active_dims=1)
    + k.Linear(2, active_dims=0)
    + k.RBF([1, 2], active_dims=[1, 0])
    + k.Linear([1, 3]),
]
APPROXIMATE = [
    k.Cubature(k.Matern52() * k.Linear(), order=3),
    k.Cubature(k.Periodic(period=4), "spherical") + k.White(),
]


def inputs(N, M, Q):
    return {k: v for k, v in problem(N, M, Q, 1).items() if k not in ("Y", "noise")}


@pytest.mark.parametrize("size", SIZES)
def test_statistics_match_the_textbook(size):
    psi0, psi1, psi2 = twins.psi_by_row(**inputs(*size))
    found = pc.psi.statistics(**inputs(*size))
    for got, expected in zip(found, (psi0, psi1, psi2.sum(0)), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-12, strict=True)
    np.testing.assert_array_equal(found[2], found[2].T)


@pytest.mark.parametrize("kernel", CLOSED, ids=repr)
def test_statistics_match_quadrature(kernel):
    _, mean, var, Z = inputs(1, 6, 2).values()
    expected = twins.statistics_by_quadrature(kernel, mean, var, Z)
    for way in (kernel, k.Cubature(kernel, order=50)):
        for got, exact in zip(pc.psi.statistics(way, mean, var, Z), expected, strict=True):
            np.testing.assert_allclose(got, exact, rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize(("rule", "error"), [("gauss-hermite", 1e-4), ("spherical", 1e-2)])
def test_cubature_is_near_for_a_rough_kernel(rule, error):
    _, mean, _, Z = inputs(1, 6, 2).values()
    kernel, var = k.Matern52(), np.full((1, 2), 0.04)
    found = pc.psi.statistics(k.Cubature(kernel, rule), mean, var, Z)
    np.testing.assert_allclose(
        found[2], twins.statistics_by_quadrature(kernel, mean, var, Z)[2], atol=error
    )


@pytest.mark.parametrize(
    "kernel",
    [k.Matern32(), k.RBF() * k.RBF(), k.RBF() + k.Periodic(), k.RBF() + twins.Dot(variance=1)],
    ids=repr,
)
def test_nothing_is_approximated_unasked(kernel):
    with pytest.raises(ValueError, match="Cubature"):
        pc.psi.statistics(**{**inputs(3, 2, 2), "kernel": kernel})


@pytest.mark.parametrize("kernel", CLOSED + APPROXIMATE, ids=repr)
def test_row_moments_and_the_bound_for_every_kernel(kernel):
    arguments = {**problem(140, 27, 2, 3, missing=0.1), "kernel": kernel, "jitter": 1e-2}
    rng = np.random.default_rng(0)
    check_gradient(
        lambda **at: pc.bounds.bayesian_gplvm(**at)[0],
        arguments,
        pc.bounds.bayesian_gplvm(**arguments)[1],
    )
    mean, var, Z = (arguments[name] for name in ("mean", "var", "Z"))
    G = (G := rng.normal(size=(2, 27, 27))) + G.mT
    forms = pc._core.row_moments(kernel._native, mean, var, Z, G)[2]
    for n in (0, 139):
        _, psi1, psi2 = pc.psi.statistics(kernel, mean[[n]], var[[n]], Z)
        np.testing.assert_allclose(
            forms[n], np.sum(G * (psi2 - psi1.T @ psi1), axis=(1, 2)), atol=1e-9
        )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"kernel": k.RBF(1.2)},
        {"kernel": twins.Dot(variance=0.7)},
        {"kernel": k.RBF(2) + k.Linear() + k.RBF(3) + k.White()},
    ],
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
