// Logarithms with extra precision. An exponent near 700 that is rounded to a double costs its
// exponential 500 units in the last place, so exponents are carried to about 64 bits.
#pragma once

#include "special/lanes.hpp"

namespace psicore::PSICORE_ISA {

// log x + whole, for a normal x = 2^k m. With c the multiple of 1/256 nearest to 1/m, r = m c - 1
// is exact, and log x = k ln 2 - ln c + log1p r.
PSICORE_INLINE Wide wide_log_plus(const V& x, const V& whole, const V& extra_k = -0.0) {
  constexpr double kGrid = 0x1.8p44;
  const ReducedLog<kParts> parts(x);
  const V shifted = 1.0 / parts.m + kGrid, k = parts.k + extra_k;
  const V r = multiply_and_cancel(parts.m, shifted - kGrid, 1.0);
  const Wide entry = Wide::look_up(kLogs, shifted.bits() - (V(kGrid).bits() + kFirstLog));
  const Wide head = Wide::ordered_sum(mul_add(k, kLn2High, entry.high + whole), r);
  const V rest = mul_add(k, kLn2Low, entry.low) + head.low;
  return {head.high, mul_add(r * r, polynomial_by_parity(r, kLog1pSeries), rest)};
}

// These take positive, finite arguments.
Wide wide_log(const V& x);
Wide log_ratio(const Wide& x, const Wide& y, const Wide& x_minus_y);

// log x to about 100 bits, for results that nearly cancel
Wide precise_log(const Wide& x);

// a log(a / x) + x - a, which is never negative, for x = mantissa 2^power. It keeps its relative
// precision as x nears a, provided that x - a has it.
Wide deviance(const Wide& a, const Wide& mantissa, const Wide& x_minus_a, const V& power = 0.0);

// factor e^exponent, which need not be in the range of a double
struct Scaled {
  Wide exponent;
  V factor;

  PSICORE_INLINE V value() const {
    const Wide x = exponent.tidy();
    const V clamped = min(1400.0, max(-1400.0, x.high));
    return ReducedExp<kParts>(clamped, select(clamped == x.high, x.low, 0.0)).times(factor);
  }
  PSICORE_INLINE V log_magnitude() const {
    return with_log_limits(factor.abs(), (exponent + wide_log(factor.abs())).rounded());
  }

  // Multiplies by top / bottom, both positive. An extreme ratio goes into the exponent.
  void multiply(const V& top, const V& bottom);

  PSICORE_INLINE friend Scaled select(const Mask& condition, const Scaled& yes, const Scaled& no) {
    return {select(condition, yes.exponent, no.exponent), select(condition, yes.factor, no.factor)};
  }
};

}  // namespace psicore::PSICORE_ISA
