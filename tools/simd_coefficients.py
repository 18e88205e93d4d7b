"""Write cpp/src/simd/coefficients.hpp: `python tools/simd_coefficients.py`. Needs mpmath."""

from pathlib import Path

import mpmath as mp
from tables import constant, header_text, polynomial, rational, table

TARGET = Path(__file__).parents[1] / "cpp/src/simd/coefficients.hpp"


def exp_remainder(r: mp.mpf) -> mp.mpf:
    return mp.hyp1f1(1, 3, r) / 2


def exp2m1_ratio(r: mp.mpf) -> mp.mpf:
    return mp.ln2 * mp.hyp1f1(1, 2, r * mp.ln2)


def tanh_ratio(z: mp.mpf) -> mp.mpf:
    return 2 * mp.tanh(mp.sqrt(z) * mp.ln2 / 2) / mp.sqrt(z)


def atanh_remainder(z: mp.mpf) -> mp.mpf:
    return 2 * mp.hyp2f1(1, 1.5, 2.5, z) / 3


def sin_pi_remainder(z: mp.mpf) -> mp.mpf:
    return -(mp.pi**3) / 6 * mp.hyper([1], [2, 2.5], -(mp.pi**2) * z / 4)


def header() -> str:
    ln2_high = mp.floor(mp.ln2 * 2**40) / 2**40
    half_ln2, largest_z = mp.ln2 / 2, (3 - 2 * mp.sqrt(2)) ** 2
    sections = [
        constant("kLog2E", 1 / mp.ln2) + constant("kLn2", mp.ln2),
        "// ln 2 in two parts; the first has 40 bits, so its product with an exponent is exact\n"
        + constant("kLn2High", ln2_high)
        + constant("kLn2Low", mp.ln2 - ln2_high),
        polynomial("kExpRemainder", "(e^r - 1 - r) / r²", exp_remainder, -half_ln2, half_ln2, 11),
        rational("kExp2Tanh", "2 tanh(r ln 2 / 2) / r in r²", tanh_ratio, 0.25, (2, 2)),
        polynomial("kExp2m1Ratio", "(2^r - 1) / r", exp2m1_ratio, -1 / 32, 1 / 32, 6),
        table("kExp2Table", "2^(i / 16)", [2 ** (mp.mpf(i) / 16) for i in range(16)]),
        polynomial(
            "kAtanhRemainder", "(2 atanh s - 2s) / s³ in z = s²", atanh_remainder, 0, largest_z, 7
        ),
        constant("kPi", mp.pi),
        polynomial("kSinPi", "(sin πr - πr) / r³ in r²", sin_pi_remainder, 0, 0.25, 8),
    ]
    return header_text("simd_coefficients.py", sections)


if __name__ == "__main__":
    TARGET.write_text(header(), encoding="utf-8")
