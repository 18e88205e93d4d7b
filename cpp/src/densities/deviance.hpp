#pragma once

#include "special/lanes.hpp"

namespace psicore::PSICORE_ISA {

PSICORE_INLINE Mask is_moderate(const V& x) { return (x > 1e-290) & (x < 1e290); }

// a log x, which is zero where a is
PSICORE_INLINE V times_log(const V& a, const V& log_x) { return select(a == 0.0, 0.0, a * log_x); }

PSICORE_INLINE V log_of_moderate(const V& x) {
  const ReducedLog<kParts> parts(x);
  return log_of_parts(parts.k, parts.m - 1.0);
}

// a log(a / x) + x - a in plain precision, for a moderate ratio x / a, given an accurate x - a
struct Deviance {
  V ratio, log_ratio, value;

  PSICORE_INLINE Deviance(const V& a, const V& x, const V& x_minus_a) {
    const V reciprocal = 1.0 / a;
    const ReducedLog<kParts> parts(ratio = x * reciprocal);
    const Mask close = parts.k == 0.0;
    const V f = select(close, x_minus_a * reciprocal, parts.m - 1.0);
    const V s = f / (2.0 + f), z = s * s, half_square = 0.5 * f * f;
    const V shortfall = half_square - s * mul_add(z, polynomial(z, kAtanhRemainder), half_square);
    log_ratio = mul_add(parts.k, kLn2, f - shortfall);
    value = select(close, a * shortfall, x_minus_a - a * log_ratio);
  }
};

// For x = u v, which may be out of range, and any a ≥ 0
PSICORE_INLINE Deviance deviance_of_product(const V& a, const V& u, const V& v) {
  const Wide x = Wide::product(u, v);
  Deviance result(a, x.high, (x.high - a) + x.low);
  if (const Mask other = ~(is_moderate(result.ratio) & is_moderate(x.high)); any(other))
      [[unlikely]] {
    result.log_ratio = select(other, log(u) + log(v) - log(a), result.log_ratio);
    result.value = select(other, (x.high - a) - times_log(a, result.log_ratio), result.value);
  }
  return result;
}

}  // namespace psicore::PSICORE_ISA
