"""Slow, obvious versions of the fast paths, written from the textbook formulas."""

import numpy as np

from psicore.kernels._callbacks import PythonKernel


def rbf(kernel, X, Y):
    return kernel.variance * np.exp(-0.5 * (((X[:, None] - Y) / kernel.lengthscale) ** 2).sum(-1))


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
    K = rbf(kernel, Z, Z) + jitter * kernel.variance * np.eye(len(Z))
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


class Dot(PythonKernel):
    """k(x, y) = variance x·y, through the interface for kernels written in Python."""

    def __init__(self, variance):
        vars(self).update(variance=variance)

    @property
    def params(self):
        return {"variance": self.variance}

    def _relevance(self, dimensions):
        return np.full(dimensions, self.variance)

    def _diag(self, X):
        return self.variance * (X**2).sum(1)

    def _matrix(self, X, Y):
        return self.variance * X @ Y.T

    def _matrix_vjp(self, G, X, Y):
        v = self.variance
        return {"kernel": {"variance": np.sum(G * (X @ Y.T))}, "X": v * G @ Y, "Y": v * G.T @ X}

    def _means(self, mean, var, Z):
        return self.variance * (mean**2 + var).sum(1), self._matrix(mean, Z)

    def _covariances(self, mean, var, Z, weights):
        return self.variance**2 * np.einsum("pq,mq,jq->pmj", weights @ var, Z, Z)

    def _moments_vjp(self, cotangents, mean, var, Z, weights):
        (d0, d1, dC), v = cotangents, self.variance
        first = self._matrix_vjp(d1, mean, Z)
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
