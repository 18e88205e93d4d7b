"""Slow, obvious versions of the fast paths, written from the textbook formulas."""

import numpy as np

from psicore import kernels

PROFILES = {
    "RBF": lambda k, r: np.exp(-(r**2) / 2),
    "Matern12": lambda k, r: np.exp(-r),
    "Matern32": lambda k, r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "Matern52": lambda k, r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
    "RationalQuadratic": lambda k, r: (1 + r**2 / (2 * k.alpha)) ** -k.alpha,
}


def matrix(kernel, X, Y=None):
    name = type(kernel).__name__
    if name in ("Sum", "Product"):
        return (np.sum if name == "Sum" else np.prod)(
            [matrix(k, X, Y) for k in kernel.parts], axis=0
        )
    x, y = (points[:, kernel._columns] for points in (X, X if Y is None else Y))
    d = x[:, None] - y
    if name in ("Linear", "Dot"):
        return kernel.variance * x @ y.T
    if name in ("Constant", "White"):
        return kernel.variance * (
            np.ones(d.shape[:2]) if name == "Constant" else np.eye(*d.shape[:2]) * (Y is None)
        )
    if name == "Periodic":
        name, d = "RBF", 2 * np.sin(np.pi * d / kernel.period)
    return kernel.variance * PROFILES[name](kernel, np.linalg.norm(d / kernel.lengthscale, axis=-1))


def statistics_by_quadrature(kernel, mean, var, Z, order=60):
    """For one row, in two dimensions."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    X = mean + np.sqrt(var) * np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    weights, K = np.outer(weights, weights).ravel() / (2 * np.pi), matrix(kernel, X, Z)
    return [weights @ kernel.diag(X)], [weights @ K], (weights * K.T) @ K


def log_normal(Y, covariance):
    """Summed over the columns, without their NaN."""
    total = 0.0
    for y in Y.reshape(len(Y), -1).T:
        seen = ~np.isnan(y)
        C = covariance[np.ix_(seen, seen)]
        total -= (np.linalg.slogdet(2 * np.pi * C)[1] + y[seen] @ np.linalg.solve(C, y[seen])) / 2
    return total


def psi_by_row(kernel, mean, var, Z):
    """psi0, psi1 and the (N, M, M) terms of psi2 (Titsias & Lawrence 2010, section 3.2)."""
    w = np.asarray(kernel.lengthscale) ** -2.0

    def smoothed(points, k):
        spread = (1 + k * w * var)[:, None]
        exponent = k * w * (mean[:, None] - points) ** 2 / spread + np.log(spread)
        return np.exp(-0.5 * exponent.sum(-1))

    middles = ((Z[:, None] + Z) / 2).reshape(len(Z) ** 2, Z.shape[1])
    psi2 = smoothed(middles, 2).reshape(len(mean), len(Z), len(Z))
    psi2 *= kernel.variance**2 * np.exp(-0.25 * (w * (Z[:, None] - Z) ** 2).sum(-1))
    return np.full(len(mean), kernel.variance), kernel.variance * smoothed(Z, 1), psi2


def bayesian_gplvm(kernel, mean, var, Y, Z, noise, jitter=1e-8):
    psi0, psi1, psi2 = psi_by_row(kernel, mean, var, Z)
    K = matrix(kernel, Z) + jitter * kernel.variance * np.eye(len(Z))
    total = -0.5 * np.sum(mean**2 + var - 1 - np.log(var))
    for column in Y.T:
        seen = ~np.isnan(column)
        y, second = column[seen], psi2[seen].sum(0)
        precision, b = K + second / noise, psi1[seen].T @ y / noise
        total -= 0.5 * (len(y) * np.log(2 * np.pi * noise) + y @ y / noise)
        total += 0.5 * (np.linalg.slogdet(K)[1] - np.linalg.slogdet(precision)[1])
        total += 0.5 * b @ np.linalg.solve(precision, b)
        total -= 0.5 * (psi0[seen].sum() - np.trace(np.linalg.solve(K, second))) / noise
    return total


class Dot(kernels.Custom):
    """k(x, y) = variance x·y, through the interface for kernels written in Python."""

    def matrix(self, X, Y):
        return self.variance * X @ Y.T

    def matrix_vjp(self, G, X, Y):
        v = self.variance
        return {"kernel": {"variance": np.sum(G * (X @ Y.T))}, "X": v * G @ Y, "Y": v * G.T @ X}

    def psi_means(self, mean, var, Z):
        return self.variance * (mean**2 + var).sum(1), self.matrix(mean, Z)

    def psi_covariances(self, mean, var, Z, weights):
        return self.variance**2 * np.einsum("pq,mq,jq->pmj", weights @ var, Z, Z)

    def psi_vjp(self, cotangents, mean, var, Z, weights):
        (d0, d1, dC), v = cotangents, self.variance
        first = self.matrix_vjp(d1, mean, Z)
        dspread = weights.T @ np.einsum("pmj,mq,jq->pq", dC, Z, Z)
        dv = (
            d0 @ (mean**2 + var).sum(1)
            + first["kernel"]["variance"]
            + 2 * v * np.sum(dspread * var)
        )
        return {
            "kernel": {"variance": dv},
            "mean": 2 * v * d0[:, None] * mean + first["X"],
            "var": v * d0[:, None] + v**2 * dspread,
            "Z": first["Y"] + 2 * v**2 * np.einsum("pmj,pq,jq->mq", dC, weights @ var, Z),
        }
