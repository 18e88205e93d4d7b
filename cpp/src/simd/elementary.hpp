// exp, expm1, log and log1p on vectors, over the whole range of doubles.
#pragma once

#include "simd/coefficients.hpp"
#include "simd/vec.hpp"

namespace psicore::PSICORE_ISA {

constexpr double kInfinity = __builtin_inf();
constexpr double kNaN = __builtin_nan("");

// Σ c[i] x^i by Horner's rule
template <int N, int kTerms>
PSICORE_INLINE Vec<N> polynomial(const Vec<N>& x, const double (&c)[kTerms]) {
  Vec<N> p = c[kTerms - 1];
  PSICORE_UNROLLED for (int i = kTerms - 2; i >= 0; --i) p = mul_add(p, x, c[i]);
  return p;
}

// The same with half the latency: the even and the odd terms are summed side by side.
template <int N, int kTerms>
PSICORE_INLINE Vec<N> polynomial_by_parity(const Vec<N>& x, const double (&c)[kTerms]) {
  const Vec<N> square = x * x;
  Vec<N> p[2];
  PSICORE_UNROLLED for (int i = kTerms - 1; i >= 0; --i) {
    p[i % 2] = i + 2 < kTerms ? mul_add(p[i % 2], square, c[i]) : c[i];
  }
  return mul_add(p[1], x, p[0]);
}

// Adding this rounds to an integer k and leaves k + 1023, the exponent field of 2^k, in the
// lowest bits.
constexpr double kRounder = 0x1.8p52 + 1023;

template <int N>
PSICORE_INLINE Vec<N> power_of_two(const Vec<N>& k_plus_rounder) {
  return Vec<N>::from_bits(k_plus_rounder.bits() << 52);
}

// e^x = 2^k (1 + excess), where x = k ln 2 + r and excess = e^r - 1
template <int N>
struct ReducedExp {
  Vec<N> k, excess;

  // `low` is a correction to x, far below 1.
  PSICORE_INLINE explicit ReducedExp(const Vec<N>& x, const Vec<N>& low = -0.0) {
    k = mul_add(x, kLog2E, kRounder) - kRounder;
    const Vec<N> r = mul_add(k, -kLn2Low, mul_add(k, -kLn2High, x)) + low;
    excess = mul_add(r * r, polynomial_by_parity(r, kExpRemainder), r);
  }

  // factor e^x, for |x| up to 1400. 2^k comes in two halves, which reach subnormal results and
  // overflow.
  PSICORE_INLINE Vec<N> times(const Vec<N>& factor) const {
    const Vec<N> half = mul_add(k, 0.5, kRounder), first = factor * power_of_two(half);
    return mul_add(first, excess, first) * power_of_two(k - (half - kRounder) + kRounder);
  }
};

template <int N>
PSICORE_INLINE Vec<N> exp(const Vec<N>& x) {
  return ReducedExp<N>(min(710.0, max(-746.0, x))).times(1.0);
}

template <int N>
PSICORE_INLINE Vec<N> expm1(const Vec<N>& x) {
  const ReducedExp<N> e(min(710.0, max(-40.0, x)));
  const Vec<N> half_scale = power_of_two(e.k + (kRounder - 1));  // 2^1024 has no double
  return select(x.abs() < 0x1p-54, x, 2.0 * mul_add(half_scale, e.excess, half_scale - 0.5));
}

// 2^x - one, where `one` is 1 or 0, for finite x up to 1000. Powers below 1e-308 may be zero.
template <int N>
PSICORE_INLINE Vec<N> exp2_minus(const Vec<N>& x, double one) {
  const Vec<N> rounded = x + native::kGridRounder, k = rounded - native::kGridRounder, r = x - k;
  Vec<N> scale;
  PSICORE_UNROLLED for (int i = 0; i < N; ++i) {
    scale.part[i] = native::power_of_two(rounded.part[i], k.part[i], kExp2Table);
  }
  if constexpr (native::kGridBits > 0)
    return mul_add(scale * r, polynomial(r, kExp2m1Ratio), scale - one);
  // 2^r - 1 = 2t / (1 - t) with t = tanh(r ln 2 / 2). The divider works beside the multipliers,
  // which a polynomial would keep busy for twice as long.
  const Vec<N> z = r * r, top = r * polynomial(z, kExp2TanhTop);
  return mul_add(scale, top / mul_add(top, -0.5, polynomial(z, kExp2TanhBottom)), scale - one);
}

// A positive normal x as 2^k m, with m between √½ and √2
template <int N>
struct ReducedLog {
  Bits<N> biased_k;
  Vec<N> k, m;

  PSICORE_INLINE explicit ReducedLog(const Vec<N>& x) {
    using V = Vec<N>;
    const Bits<N> one = V(1.0).bits(), root_half = V(0.70710678118654752).bits();
    biased_k = (x.bits() + (one - root_half)) >> 52;
    k = V::from_bits(biased_k | V(0x1p52).bits()) - (0x1p52 + 1023);
    m = V::from_bits(x.bits() + one - (biased_k << 52));
  }
};

// log(2^k (1 + f)). With s = f / (2 + f),
// log(1 + f) = 2 atanh s = f - f²/2 + s (f²/2 + s² R(s²))   (DLMF 4.6.4, with 2s = f - s f).
template <int N>
PSICORE_INLINE Vec<N> log_of_parts(const Vec<N>& k, const Vec<N>& f) {
  using V = Vec<N>;
  const V s = f / (2.0 + f), z = s * s, half_square = 0.5 * f * f;
  const V small = mul_add(s, mul_add(z, polynomial(z, kAtanhRemainder), half_square), k * kLn2Low);
  return mul_add(k, kLn2High, f - (half_square - small));
}

// log(1 + x), where 1 + x is positive and finite. f = (x + 1 - 2^k) / 2^k is formed without
// rounding 1 + x.
template <int N>
PSICORE_INLINE Vec<N> log1p_in_range(const Vec<N>& x) {
  const ReducedLog<N> sum(1.0 + x);
  const Vec<N> scale_times_4 = Vec<N>::from_bits((Bits<N>(2048) - sum.biased_k) << 52);
  return log_of_parts(sum.k, mul_add(0.25 * x, scale_times_4, mul_add(0.25, scale_times_4, -1.0)));
}

// `value` where x is positive and finite, and what log(x) is elsewhere
template <int N>
PSICORE_INLINE Vec<N> with_log_limits(const Vec<N>& x, const Vec<N>& value) {
  return select(x > 0.0, select(x < kInfinity, value, x),
                select(x == 0.0, -kInfinity, Vec<N>(kNaN)));
}

template <int N>
PSICORE_INLINE Vec<N> log(const Vec<N>& x) {
  const Bits<N> subnormal = x < 0x1p-1022;
  const ReducedLog<N> parts(select(subnormal, x * 0x1p54, x));
  return with_log_limits(x,
                         log_of_parts(select(subnormal, parts.k - 54.0, parts.k), parts.m - 1.0));
}

template <int N>
PSICORE_INLINE Vec<N> log1p(const Vec<N>& x) {
  return select(x.abs() < 0x1p-54, x, with_log_limits(1.0 + x, log1p_in_range(x)));
}

}  // namespace psicore::PSICORE_ISA
