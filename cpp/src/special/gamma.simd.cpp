#include "special/gamma.hpp"

namespace psicore::PSICORE_ISA {
namespace {

constexpr double kLargestDimension = 0x1p20;  // of the multivariate gamma, a sum of so many terms

PSICORE_INLINE Mask is_pole(const V& x) { return (x <= 0.0) & is_whole(x); }

// (n - 1)!, which is a double for n up to 23
V exact_factorial(const V& n) {
  V product = 1.0;
  for (int i = 1; i <= 21; ++i) product *= max(n - double(i), 1.0);
  return product;
}

// For negative x, π / (Γ(1 - x) sin πx)   (DLMF 5.5.3)
V gamma_elsewhere(const V& x) {
  const V reflected = Scaled{-log_factorial(min(-x, 1e3)), kPi / sin_pi(x)}.value();
  const V negative_side = select(is_whole(x), kNaN, reflected);
  return select(x.abs() <= 0x1p-60, 1.0 / x, select(x < 0.0, negative_side, x * kInfinity));
}

// Γ(x) = Γ(1 + x) / x
PSICORE_INLINE V gamma(const V& x) {
  const Wide exponent = log_factorial(x);
  V result = ReducedExp<kParts>(exponent.high, exponent.low).times(1.0 / x);
  const Mask exact = is_whole(x) & (x <= 23.0), other = ~((x > 0x1p-60) & (x < 200.0));
  if (any(exact | other)) [[unlikely]] {
    if (any(exact)) result = select(exact, exact_factorial(x), result);
    if (any(other)) result = select(other, gamma_elsewhere(x), result);
  }
  return result;
}

V gammasgn(const V& x) {
  const V nearest = round(x);
  const V negative_side = select(nearest == x, kNaN, sign_of(is_odd(nearest) ^ (x < nearest)));
  return select(x >= 0.0, V::from_bits((x.bits() & V(-0.0).bits()) | V(1.0).bits()),
                select(x < 0.0, negative_side, x));
}

// Σ function(a - j / 2) for j < d, or NaN outside the domain of the multivariate gamma function
template <auto function>
Wide sum_over_dimensions(const V& a, const V& d) {
  const Mask valid = is_whole(d) & (d >= 1.0) & (d <= kLargestDimension) & (a > 0.5 * (d - 1.0));
  Wide total = select(valid, 0.0, V(kNaN));
  Mask active;
  for (double j = 0; any(active = valid & (j < d)); ++j) {
    total = select(active, total + function(select(active, a - j / 2, 1.0)), total);
  }
  return total;
}

V multigammaln(const V& a, const V& d) {
  return (sum_over_dimensions<gammaln>(a, d) + d * (d - 1.0) * (kLogPi / 4)).rounded();
}

V multidigamma(const V& a, const V& d) { return sum_over_dimensions<digamma>(a, d).rounded(); }

}  // namespace

V gammaln_elsewhere(const V& x) {
  const Mask reflected = (x < -0x1p-60) & ~is_whole(x);
  const V safe = select(reflected, x, -0.5);
  V result = (-log_factorial(-safe) - wide_log(sin_pi(safe).abs()) + V(kLogPi)).rounded();
  // ln |Γ| has two zeros between each pair of poles below -2, until they hide beside the poles.
  if (const Mask cancels = reflected & (result.abs() < 1.0); any(cancels)) {
    result = select(cancels, precise_log_gamma(select(cancels, x, kInfinity)).rounded(), result);
  }
  const V limits = select(x.abs() < kInfinity, select(is_pole(x), kInfinity, -log(x.abs())), x);
  return select(reflected, result, limits);
}

// ψ has a zero between each pair of poles. Far out, with r = x - round(x), the reflection formula
// (DLMF 5.5.4) applied at both x and r gives ψ(x) = ψ(1 - x) - ψ(1 - r) + ψ(r).
V digamma_elsewhere(const V& x) {
  const Mask negative = (x < -0x1p-60) & ~is_whole(x), far = negative & (x < -40.0);
  const V nearest = round(x), r = x - nearest;
  Wide result = precise_digamma(select(far, r, select(negative, x, kInfinity)));
  if (any(far)) {
    const auto reflection = [&](const V& at) {
      return precise_digamma(Wide::sum(1.0, select(far, -at, kFarOut)));
    };
    result = select(far, result + reflection(x) - reflection(r), result);
  }
  const V limits = select(x.abs() <= 0x1p-60, -1.0 / x, select(x > 0.0, x, kNaN));
  return select(negative, result.rounded(), limits);
}

PSICORE_LOOP(gamma, map<gamma>)
PSICORE_LOOP(gammaln, map<gammaln>)
PSICORE_LOOP(gammasgn, map<gammasgn>)
PSICORE_LOOP(multigammaln, map<multigammaln>)
PSICORE_LOOP(multidigamma, map<multidigamma>)

}  // namespace psicore::PSICORE_ISA
