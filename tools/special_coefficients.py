"""Write cpp/src/special/coefficients.hpp: `python tools/special_coefficients.py`. Needs mpmath.

Where a function is a constant plus a small rational part, only that part's rounding counts.
"""

from pathlib import Path

import mpmath as mp
import numpy as np
from numpy.polynomial import Polynomial
from tables import constant, header_text, polynomial, rational, table, wide_table

TARGET = Path(__file__).parents[1] / "cpp/src/special/coefficients.hpp"
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)
UNIFORM_TERMS = 27


def burnside(a: mp.mpf) -> mp.mpf:
    z = a + 0.5
    return mp.loggamma(1 + a) - z * (mp.log(z) - 1) - mp.log(2 * mp.pi) / 2


def log_factorial_ratio(a: mp.mpf) -> mp.mpf:
    return mp.loggamma(1 + a) / (a * (a - 1)) - 0.375


def digamma_remainder(x: mp.mpf) -> mp.mpf:
    return x * (mp.digamma(x) - mp.log((1 + x) / (1 + DIGAMMA_ROOT))) / (x - DIGAMMA_ROOT) - 0.75


def trigamma_remainder(x: mp.mpf) -> mp.mpf:
    return 1 / mp.psi(1, 1 + x) - x - 0.5


def erfcx_remainder(t: mp.mpf) -> mp.mpf:
    return (mp.exp(-t * t) / mp.erfc(t) - 1) / t - 1.5


def normal_quantile_remainder(u: mp.mpf) -> mp.mpf:
    s = u + mp.sqrt(2 * mp.ln2)
    return s - mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + s * s / 2, u)


def central_quantile_ratio(square: mp.mpf) -> mp.mpf:
    u = mp.sqrt(square) or mp.mpf(1e-40)
    return mp.sqrt(2) * mp.erfinv(2 * u) / u


def uniform_expansion() -> list[mp.mpf]:
    """The series of η / μ, where μ dμ/dη = η (1 + σ μ - r μ²) and σ² = 1 - 4r."""
    sigma = Polynomial(np.array([mp.mpf(0), mp.mpf(1)]))
    zero, one, r = 0 * sigma, 0 * sigma + 1, (1 - sigma**2) * 0.25
    mu, square, f = [zero, one], [zero, zero, one], [one]
    for n in range(1, UNIFORM_TERMS):
        square.append((sigma * mu[n] - r * square[n]) * (mp.mpf(2) / (n + 2)))
        mu.append((square[n + 2] - sum(mu[i] * mu[n + 2 - i] for i in range(2, n + 1))) * 0.5)
        f.append(-sum(mu[i + 1] * f[n - i] for i in range(1, n + 1)))
    return [
        mp.fsum(c * mp.binomial(i, j) * (-4) ** j for i, c in enumerate(term.coef[n % 2 :: 2]))
        for n, term in enumerate(f)
        for j in range(n // 2 + 1)
    ]


def log_table() -> str:
    """-ln(i / 256) for i / 256 from √½ to √2. The first part has the 40 bits of kLn2High."""
    first, last = 181, 362
    logs = [-mp.log(mp.mpf(i) / 256) for i in range(first, last + 1)]
    heads = [mp.nint(value * 2**40) / 2**40 for value in logs]
    parts = [part for value, head in zip(logs, heads, strict=True) for part in (head, value - head)]
    meaning = "-ln(i / 256) from i = kFirstLog on, each as a multiple of 2^-40 and the rest"
    return f"constexpr int kFirstLog = {first};\n" + table("kLogs", meaning, parts)


def header() -> str:
    bernoulli = {n: mp.bernoulli(n) for n in range(2, 26, 2)}
    sections = [
        constant("kEulerGamma", mp.euler)
        + constant("kLogPi", mp.log(mp.pi))
        + constant("kRoot2", mp.sqrt(2))
        + constant("kRootInverseE", mp.exp(-0.5))
        + constant("kRoot2Pi", mp.sqrt(2 * mp.pi)),
        wide_table(
            "kWideConstants",
            "π, ln 2, ½ ln 2π and the positive root of digamma",
            [+mp.pi, +mp.ln2, mp.log(2 * mp.pi) / 2, DIGAMMA_ROOT],
        ),
        log_table(),
        table(
            "kLog1pSeries", "(ln(1 + r) - r) / r²", [mp.mpf(-1) ** (n + 1) / n for n in range(2, 8)]
        ),
        wide_table(
            "kAtanhSeries", "(2 atanh s - 2s) / s³ in s²", [mp.mpf(2) / n for n in range(3, 43, 2)]
        ),
        wide_table(
            "kStirlingSeries",
            "B(2k) / (2k (2k - 1))",
            [b / (n * (n - 1)) for n, b in bernoulli.items()],
        ),
        wide_table("kDigammaSeries", "B(2k) / 2k", [b / n for n, b in bernoulli.items()]),
        table(
            "kEulerMaclaurin", "B(2k) / (2k)!", [b / mp.factorial(n) for n, b in bernoulli.items()]
        ),
        rational(
            "kBurnside",
            "ln Γ(1 + a) - z (ln z - 1) - ½ ln 2π with z = a + ½",
            burnside,
            mp.inf,
            (8, 9),
        ),
        rational(
            "kLogFactorial", "ln Γ(1 + a) / (a (a - 1)) - 3/8", log_factorial_ratio, 3, (8, 8)
        ),
        rational(
            "kDigamma",
            "x (ψ(x) - ln((1 + x) / (1 + root))) / (x - root) - 3/4",
            digamma_remainder,
            mp.inf,
            (8, 8),
        ),
        rational("kTrigamma", "1 / ψ'(1 + x) - x - ½", trigamma_remainder, mp.inf, (8, 9)),
        rational("kErfcx", "(1 / erfcx(t) - 1) / t - 3/2", erfcx_remainder, mp.inf, (10, 10)),
        rational(
            "kNormalQuantile",
            "s - z in s - √(2 ln 2), where Φ(-z) = exp(-s²/2),",
            normal_quantile_remainder,
            38,
            (3, 4),
        ),
        polynomial(
            "kCentralQuantile",
            "z / u in u², where Φ(z) = ½ + u,",
            central_quantile_ratio,
            0,
            1 / 16,
            15,
        ),
        f"constexpr int kUniformTerms = {UNIFORM_TERMS};\n",
        table(
            "kUniformSeries",
            "The n-th coefficient of η / μ is σ^(n mod 2) times a polynomial in r of degree n / 2",
            uniform_expansion(),
        ),
    ]
    return header_text("special_coefficients.py", sections)


if __name__ == "__main__":
    TARGET.write_text(header(), encoding="utf-8")
