// Written by tools/simd_coefficients.py. Coefficients start at the constant term.
// clang-format off
#pragma once

namespace psicore {

constexpr double kLog2E = 0x1.71547652b82fep+0;
constexpr double kLn2 = 0x1.62e42fefa39efp-1;

// ln 2 in two parts; the first has 40 bits, so its product with an exponent is exact
constexpr double kLn2High = 0x1.62e42fefa2000p-1;
constexpr double kLn2Low = 0x1.9ef35793c7673p-41;

// (e^r - 1 - r) / r² on [-0.3466, 0.3466], to 1e-18
constexpr double kExpRemainder[] = {
    0x1.0000000000000p-1, 0x1.5555555555557p-3, 0x1.5555555555556p-5,
    0x1.11111111100dfp-7, 0x1.6c16c16c162d6p-10, 0x1.a01a01abe62ddp-13,
    0x1.a01a01a6d7808p-16, 0x1.71de02375656cp-19, 0x1.27e4db67b4303p-22,
    0x1.af4ddd84882fep-26, 0x1.1f72fc730b4ffp-29,
};

// 2 tanh(r ln 2 / 2) / r in r² on [0, 0.25], to 3e-18
constexpr double kExp2TanhTop[] = {
    0x1.62e42fefa39efp-1, 0x1.2f17f87701838p-7, 0x1.62cf80ea6fbf5p-17,
};
constexpr double kExp2TanhBottom[] = {
    0x1.0000000000000p+0, 0x1.b54ea340cb52fp-5, 0x1.e01bd7160dfa4p-13,
};

// (2^r - 1) / r on [-0.03125, 0.03125], to 4e-16
constexpr double kExp2m1Ratio[] = {
    0x1.62e42fefa39f3p-1, 0x1.ebfbdff82c590p-3, 0x1.c6b08d6f2a289p-5,
    0x1.3b2ab6fb41213p-7, 0x1.5d897e525c216p-10, 0x1.430a1d08ec681p-13,
};

// 2^(i / 16)
constexpr double kExp2Table[] = {
    0x1.0000000000000p+0, 0x1.0b5586cf9890fp+0, 0x1.172b83c7d517bp+0,
    0x1.2387a6e756238p+0, 0x1.306fe0a31b715p+0, 0x1.3dea64c123422p+0,
    0x1.4bfdad5362a27p+0, 0x1.5ab07dd485429p+0, 0x1.6a09e667f3bcdp+0,
    0x1.7a11473eb0187p+0, 0x1.8ace5422aa0dbp+0, 0x1.9c49182a3f090p+0,
    0x1.ae89f995ad3adp+0, 0x1.c199bdd85529cp+0, 0x1.d5818dcfba487p+0,
    0x1.ea4afa2a490dap+0,
};

// (2 atanh s - 2s) / s³ in z = s² on [0, 0.02944], to 3e-16
constexpr double kAtanhRemainder[] = {
    0x1.5555555555558p-1, 0x1.99999999952e2p-2, 0x1.2492492df148dp-2,
    0x1.c71c62e5800a1p-3, 0x1.7462b4ab2ef6bp-3, 0x1.39fe606542ddep-3,
    0x1.2b584aae78a57p-3,
};

constexpr double kPi = 0x1.921fb54442d18p+1;

// (sin πr - πr) / r³ in r² on [0, 0.25], to 1e-17
constexpr double kSinPi[] = {
    -0x1.4abbce625be53p+2, 0x1.466bc6775aad6p+1, -0x1.32d2cce62adb9p-1,
    0x1.50783486f190cp-4, -0x1.e3074ee5f4a61p-8, 0x1.e8f3b0121aafdp-12,
    -0x1.6f866b70b27bdp-16, 0x1.9ec5cdbeecd34p-21,
};

}  // namespace psicore
