// ln Γ and ψ, which other functions use inside their own loops.
#pragma once

#include "special/stirling.hpp"

namespace psicore::PSICORE_ISA {

// For x that is not positive and finite.
V gammaln_elsewhere(const V& x);
V digamma_elsewhere(const V& x);

// Below 4, a rational function times the zeros at 1 and 2. One logarithm and one quotient serve
// both that and Burnside's formula.
PSICORE_INLINE V gammaln(const V& x) {
  const Mask tiny = x < 1.0, small = x < 4.0;
  const V a = min(select(tiny, x, x - 1.0), kFarOut), z = select(tiny, x, x - 0.5);
  const ReducedLog<kParts> parts(z);
  const V log_z = log_of_parts(parts.k, parts.m - 1.0);
  const V quotient =
      select(small, polynomial(a, kLogFactorialTop), polynomial(a, kBurnsideTop)) /
      select(small, polynomial(a, kLogFactorialBottom), polynomial(a, kBurnsideBottom));
  const V zeros = a * (a - 1.0);
  const V result =
      select(small, mul_add(zeros, quotient, mul_add(zeros, 0.375, select(tiny, -log_z, 0.0))),
             mul_add(z, log_z - 1.0, kWideHalfLog2Pi[0] + quotient));
  const Mask other = ~((x >= 0x1p-1022) & (x < kInfinity));
  return any(other) ? select(other, gammaln_elsewhere(x), result) : result;
}

// ψ(x) = ln((1 + x) / (1 + root)) + (x - root) / x (3/4 + R(x)). Both terms have the sign of
// x - root, so nothing cancels.
PSICORE_INLINE V digamma(const V& x) {
  const V offset = (x - kDigammaRoot[0]) - kDigammaRoot[1], ratio = offset / x;
  const V logarithm = log1p_in_range(offset * (1 / (1 + kDigammaRoot[0])));
  const V result =
      mul_add(ratio, 0.75, mul_add(ratio, rational(x, kDigammaTop, kDigammaBottom), logarithm));
  const Mask other = ~((x >= 0x1p-1022) & (x < kInfinity));
  return any(other) ? select(other, digamma_elsewhere(x), result) : result;
}

}  // namespace psicore::PSICORE_ISA
