// ln Γ for all that builds on it, in Burnside's form of Stirling's formula:
//
//   ln Γ(1 + a) = z ln z - z + ½ ln 2π + ε(a),   z = a + ½.
//
// ε is small and smooth for all a ≥ 0, so one rational function serves, with no recurrence.
#pragma once

#include "special/exponents.hpp"

namespace psicore::PSICORE_ISA {

PSICORE_INLINE V burnside(const V& a) { return rational(a, kBurnsideTop, kBurnsideBottom); }

// ln Γ(1 + a) / a for 0 ≤ a ≤ 3, with relative precision
PSICORE_INLINE V log_factorial_over(const V& a) {
  return (a - 1.0) * (0.375 + rational(a, kLogFactorialTop, kLogFactorialBottom));
}

// ln Γ(1 + a) for a ≥ 0, to an absolute 2^-55 or a relative 2^-63
PSICORE_INLINE Wide log_factorial(const Wide& a) {
  const Wide z = a + V(0.5), less_1 = wide_log_plus(z.high, -1.0), lead = less_1 * z.high;
  const Wide rest = Wide::ordered_sum(kWideHalfLog2Pi[0], burnside(a.high));
  const V from_low = mul_add(z.low, less_1.high + less_1.low + 1.0, kWideHalfLog2Pi[1]);
  return lead + Wide(rest.high, rest.low + from_low);
}

// ln Γ(x) for x > 0, likewise
Wide log_gamma(const Wide& x);

// ln Γ(x + step) - ln Γ(x), where both arguments are positive. A tiny step keeps its digits.
Wide log_gamma_step(const Wide& x, const V& step);

V sin_pi(const Wide& x);

// ln |Γ(x)| and ψ(x) to about 2^-90, for results that nearly cancel. They take a step for each
// unit that x lies below 24.
Wide precise_log_gamma(Wide x);
Wide precise_digamma(Wide x);

}  // namespace psicore::PSICORE_ISA
