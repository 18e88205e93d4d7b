"""Write tables of the special functions' exact values. Needs mpmath and psicore.

    python tools/special_reference.py [--rows N] [--seed S] [--folder DIR] [FUNCTION ...]

Half of each table has moderate arguments, and half has shapes from 1e-300 to 1e300. psicore only
places the points and starts Newton's method for the inverses.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import mpmath as mp
import numpy as np

import psicore as pc

FOLDER = Path(__file__).parents[1] / "tests/reference/special"


def log_density(a: mp.mpf, b: mp.mpf) -> Callable[[mp.mpf], mp.mpf]:
    log_beta = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
    return lambda x: (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta


def near_tail(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    """I_x(a, b) for x below the mean, by quadrature or by the fraction DLMF 8.17.22."""
    n, at, digits = a + b, log_density(a, b), mp.mp.dps
    spread, start = mp.sqrt(a * b / n**3), at(x)
    if min(a, b) > 1e5 and a / n - x < 10 * spread:

        def relative_density(s: mp.mpf) -> mp.mpf:
            with mp.workdps(digits):
                exponent = at(x - s * spread) - start
            return mp.exp(exponent)

        with mp.workdps(25):
            area = mp.quad(relative_density, [0, 1, 4, 12], method="gauss-legendre")
        return mp.exp(start) * spread * area
    value, last, top, bottom, m = mp.mpf(1), mp.mpf(0), mp.mpf(1), mp.mpf(0), 0
    while abs(value - last) > 1e-35 * value * min(1, a):
        last = value
        odd = -(a + m) * (n + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        m += 1
        for d in (odd, m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))):
            top, bottom = 1 + d / top, 1 / (1 + d * bottom)
            value *= top * bottom
    return mp.exp(start) * x * (1 - x) / (a * value)


def as_beta(*args: mp.mpf) -> tuple[mp.mpf, mp.mpf, mp.mpf]:
    """The shapes, and the unit of x. The gamma distribution is the limit of b times a beta."""
    if len(args) == 3:
        return *args[:2], mp.mpf(1)
    b = mp.mpf(1e40) * max(1, *args) ** 2
    return args[0], b, b


def tails(*args: mp.mpf) -> tuple[mp.mpf, mp.mpf]:
    a, b, unit = as_beta(*args)
    x = args[-1] / unit
    if x < (a + 1) / (a + b + 2):
        return (lower := near_tail(a, b, x)), 1 - lower
    return 1 - (upper := near_tail(b, a, 1 - x)), upper


def log_tail(side: int, *args: mp.mpf) -> mp.mpf:
    both = tails(*args)
    return mp.log(both[side]) if both[side] < 0.5 else mp.log1p(-both[1 - side])


def quantile(name: str, side: int, *args: mp.mpf) -> mp.mpf:
    """By Newton's method, or else a double that is shown to be next to the answer."""
    *shapes, p = args
    x = start = float(getattr(pc.special, name)(*map(float, args)))
    end = 1 if len(shapes) == 2 else np.inf

    def miss(at: mp.mpf) -> mp.mpf:
        lower = int(at > 0)
        both = tails(*shapes, mp.mpf(at)) if 0 < at < end else (lower, 1 - lower)
        return (1 - 2 * side) * (both[side] - p)

    for _ in range(8 if 0 < x < end else 0):
        a, b, unit = as_beta(*shapes, mp.mpf(x))
        step = miss(x) * unit / mp.exp(log_density(a, b)(x / unit))
        x -= step
        if abs(step) < 1e-20 * min(x, end - x, mp.sqrt(abs(x))):
            return x
        if not 0 < x < end:
            break
    return (
        start if miss(np.nextafter(start, -1)) <= 0 <= miss(np.nextafter(start, np.inf)) else mp.nan
    )


def polygamma(n: mp.mpf, x: mp.mpf) -> mp.mpf:
    with mp.workdps(60):
        steps = max(0, int(-x) + 1)
        near = mp.fsum((x + k) ** (-n - 1) for k in range(steps))
        return mp.psi(int(n), x + steps) - (-1) ** int(n) * mp.factorial(n) * near


def log_gamma(x: mp.mpf) -> mp.mpf:
    return mp.re(mp.loggamma(x))


def digammainv(y: mp.mpf) -> mp.mpf:
    x = mp.exp(y) + 0.5 if y > -2 else -1 / y
    for _ in range(12):
        x += (y - mp.digamma(x)) / mp.psi(1, x)
    return x


EXACT = {
    "gamma": mp.gamma,
    "gammaln": log_gamma,
    "digamma": mp.digamma,
    "trigamma": lambda x: polygamma(1, x),
    "digammainv": digammainv,
    "polygamma": polygamma,
    "multigammaln": lambda a, d: (
        d * (d - 1) / 4 * mp.log(mp.pi) + mp.fsum(log_gamma(a - j / 2) for j in range(int(d)))
    ),
    "multidigamma": lambda a, d: mp.fsum(mp.digamma(a - j / 2) for j in range(int(d))),
    "beta": lambda a, b: mp.gamma(a) * mp.gamma(b) / mp.gamma(a + b),
    "betaln": lambda a, b: log_gamma(a) + log_gamma(b) - log_gamma(a + b),
    "log_poch": lambda x, m: log_gamma(x + m) - log_gamma(x),
    "log_binom": lambda n, k: log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1),
}
for family in ("gammainc", "betainc"):
    for side, name in enumerate((family, family + "c")):
        EXACT[name] = lambda *args, side=side: tails(*args)[side]
        EXACT[f"log_{name}"] = lambda *args, side=side: log_tail(side, *args)
        EXACT[f"{name}inv"] = lambda *args, name=name, side=side: quantile(
            f"{name}inv", side, *args
        )


def points(name: str, rows: int, rng: np.random.Generator) -> np.ndarray:
    def either(*options: np.ndarray) -> np.ndarray:
        return np.choose(rng.integers(len(options), size=rows), options)

    def power(low: float, high: float) -> np.ndarray:
        return 10 ** rng.uniform(low, high, rows)

    def shape(high: float = 4) -> np.ndarray:
        extreme = either(power(-300, 300), power(-20, 20))
        return np.where(np.arange(rows) < rows // 2, power(-2, high), extreme)

    def signed(x: np.ndarray) -> np.ndarray:
        return either(x, x, x, -power(-3, 2.2))

    a, b, uniform = shape(), shape(), rng.random(rows)
    p = either(uniform, power(-300, 0), power(-10, 0), 1 - power(-15, 0))
    shapes = (a, b) if "beta" in name else (a,)
    if "inc" in name and name.endswith("inv"):
        return np.column_stack([*shapes, p])
    if "inc" in name:
        family = name.removeprefix("log_").replace("incc", "inc")
        x = either(*(getattr(pc.special, family + end)(*shapes, p) for end in ("inv", "cinv")))
        end, anywhere = (1, either(uniform, p)) if "beta" in name else (np.inf, shape())
        return np.column_stack(
            [*shapes, np.where((x > 0) & (x < end), either(x, x, anywhere), anywhere)]
        )
    d = rng.integers(1, 30, rows)
    columns = {
        "gamma": [signed(np.minimum(shape(2.2), 171 * uniform))],
        "digammainv": [either(-a, 700 * uniform, 10 * uniform - 5)],
        "polygamma": [either(d, d % 4 + 2, 7 * d), signed(a)],
        "multi": [np.maximum(a, 1e-12) + (d - 1) / 2, d],
        "beta": [signed(a), signed(b)],
        "log_poch": [signed(a), signed(b)],
        "log_binom": either(
            *(
                np.column_stack(pair).T
                for pair in [
                    (a, a * uniform),
                    (np.ceil(a) + 1, np.ceil(np.ceil(a) * uniform)),
                    (a + 2 * b, b),
                ]
            )
        ),
    }
    key = "multi" if name.startswith("multi") else name.replace("betaln", "beta")
    return np.column_stack(list(columns.get(key, [signed(a)])))


def exact(name: str, row: np.ndarray) -> float:
    sizes = np.log10(abs(row[row != 0]))
    with mp.workdps(120 + 3 * int(max(sizes.max(), 0)) - int(min(sizes.min(), 0))):
        return float(EXACT[name](*map(mp.mpf, row)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*")
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, default=FOLDER)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.functions or EXACT:
        args = points(name, options.rows, np.random.default_rng(options.seed))
        expected = [exact(name, row) for row in args]
        np.savez(options.folder / f"{name}.npz", args=args, expected=expected)
