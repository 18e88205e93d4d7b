"""Fits approximations at high precision, and writes them as C++ tables."""

from collections.abc import Callable, Iterable

import mpmath as mp

mp.mp.dps = 100
Function = Callable[[mp.mpf], mp.mpf]


def header_text(tool: str, sections: Iterable[str]) -> str:
    top = (
        f"// Written by tools/{tool}. Coefficients start at the constant term.\n"
        "// clang-format off\n#pragma once\n\nnamespace psicore {\n"
    )
    return "\n".join([top, *sections, "}  // namespace psicore\n"])


def constant(name: str, value: mp.mpf) -> str:
    return f"constexpr double {name} = {float(value).hex()};\n"


def table(name: str, meaning: str, values: Iterable[mp.mpf]) -> str:
    return (
        f"// {meaning}\n" if meaning else ""
    ) + f"constexpr double {name}[] = {{\n{_rows(values)}}};\n"


def wide_table(name: str, meaning: str, values: Iterable[mp.mpf]) -> str:
    """Each value as the sum of two doubles."""
    rows = "".join(f"    {{{float(v).hex()}, {float(v - float(v)).hex()}}},\n" for v in values)
    return f"// {meaning}\nconstexpr double {name}[][2] = {{\n{rows}}};\n"


def polynomial(name: str, meaning: str, function: Function, low: float, high: float, n: int) -> str:
    """Interpolation at Chebyshev nodes, which is within a small factor of the best polynomial."""
    nodes = [low + (high - low) * t for t in _chebyshev(n)]
    powers = mp.matrix([[x**i for i in range(n)] for x in nodes])
    coefficients = list(mp.lu_solve(powers, mp.matrix([function(x) for x in nodes])))
    error = max(abs(_at(coefficients, x) - function(x)) for x in mp.linspace(low, high, 101))
    meaning = f"{meaning} on [{float(low):.4g}, {float(high):.4g}], to {float(error):.0e}"
    return table(name, meaning, coefficients)


def rational(
    name: str, meaning: str, function: Function, high: float, degrees: tuple[int, int]
) -> str:
    """P / Q on [0, high], by least squares on P - f Q, reweighted by the last Q.

    Q's coefficients must come out positive, which rules out poles and cancellation.
    """

    def nodes(count: int) -> list[mp.mpf]:
        return [3 * t / (1 - t) if high == mp.inf else high * t for t in _chebyshev(count)]

    top, bottom = degrees
    points = [(x, function(x)) for x in nodes(3 * (top + bottom))]
    Q = [mp.binomial(bottom, i) / 2**i for i in range(bottom + 1)]
    for _ in range(4):
        rows = [
            [x**i for i in range(top + 1)] + [-f * x**i for i in range(1, bottom + 1)] + [f]
            for x, f in points
        ]
        system = mp.matrix(
            [[v / _at(Q, x) for v in row] for row, (x, _) in zip(rows, points, strict=True)]
        )
        left, right = system[:, : top + bottom + 1], system[:, top + bottom + 1]
        solution = list(mp.lu_solve(left.T * left, left.T * right))
        P, Q = solution[: top + 1], [mp.mpf(1), *solution[top + 1 :]]
    if min(Q) <= 0:
        raise ArithmeticError(f"{name} has a denominator with a negative coefficient")
    error = max(abs(_at(P, x) / _at(Q, x) - function(x)) for x in nodes(101))
    meaning = f"{meaning} on [0, {float(high):g}], to {float(error):.0e}"
    return table(f"{name}Top", meaning, P) + table(f"{name}Bottom", "", Q)


def _chebyshev(count: int) -> list[mp.mpf]:
    return [mp.sinpi(mp.mpf(2 * i + 1) / (4 * count)) ** 2 for i in range(count)]


def _at(coefficients: list[mp.mpf], x: mp.mpf) -> mp.mpf:
    return mp.fdot(coefficients, (x**i for i in range(len(coefficients))))


def _rows(values: Iterable[mp.mpf]) -> str:
    texts = [f"{float(value).hex()}," for value in values]
    return "".join(f"    {' '.join(texts[i : i + 3])}\n" for i in range(0, len(texts), 3))
