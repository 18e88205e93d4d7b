// The beta function, and the other ratios of gamma functions.
#include "special/beta.hpp"

namespace psicore::PSICORE_ISA {
namespace {

PSICORE_INLINE Mask is_pole(const Wide& x) {
  return (x.high <= 0.0) & is_whole(x.high) & is_whole(x.low);
}

PSICORE_INLINE Scaled operator/(const Scaled& a, const Scaled& b) {
  return {a.exponent - b.exponent, a.factor * b.factor};
}

// In what follows, a Scaled's factor is a sign, and a pole has an infinite exponent.

// Γ(x) for any finite x   (DLMF 5.5.3)
Scaled signed_gamma(const Wide& x) {
  const Mask negative = x.high <= 0.0;
  const Scaled direct{log_gamma(select(negative, (-x + V(1.0)).tidy(), x)), 1.0};
  if (!any(negative)) return direct;
  const V sine = sin_pi(x);
  const Wide exponent = wide_log(kPi) - wide_log(sine.abs()) - direct.exponent;
  return select(negative, {select(is_pole(x), V(kInfinity), exponent), sign_of(sine < 0.0)},
                direct);
}

// Γ(x + step) / Γ(x) for any finite arguments. Between two poles it is the limit at a fixed step.
Scaled gamma_step(const Wide& x, const V& step) {
  const Wide y = (x + step).tidy();
  const Mask reflected = (x.high <= 0.0) & (y.high <= 0.0),
             mixed = (x.high <= 0.0) ^ (y.high <= 0.0);
  Scaled result{log_gamma_step(select(reflected, (-y + V(1.0)).tidy(), x), step), 1.0};
  if (any(reflected)) {
    const V top = sin_pi(x), bottom = sin_pi(y);
    const auto log_size = [](const V& sine) {
      return select(sine == 0.0, V(-kInfinity), wide_log(sine.abs()));
    };
    // A small step changes the sine by 2 sin(π step / 2) cos π(x + step / 2), with all its digits.
    const V change = 2.0 * sin_pi(0.5 * step) * sin_pi(x + 0.5 * step + V(0.5)) / top;
    const Wide log_sines =
        select(change.abs() < 0.25, -log1p(change), log_size(top) - log_size(bottom));
    const Scaled sines = select(is_whole(step), {V(0.0), sign_of(is_odd(step))},
                                Scaled{log_sines, sign_of((top < 0.0) ^ (bottom < 0.0))});
    result = select(reflected, {result.exponent + sines.exponent, sines.factor}, result);
  }
  return any(mixed) ? select(mixed, signed_gamma(y) / signed_gamma(x), result) : result;
}

// B(a, b) where either is not positive and finite
Scaled beta_elsewhere(const V& a, const V& b) {
  // Γ(small) / (Γ(large + small) / Γ(large)). The gamma at a pole goes into the ratio, where the
  // pole of a + b may cancel it.
  const Mask swap = is_pole(a) | (~is_pole(b) & (a.abs() > b.abs()));
  const V small = select(swap, b, a), large = select(swap, a, b);
  const Scaled lone = signed_gamma(small);
  const Mask infinite = max(a, b) == kInfinity;
  const Mask at_pole = is_pole(small) | (is_pole(large) & ~is_pole(Wide::sum(a, b)));
  const Mask unbounded = at_pole | (infinite & (min(a, b) <= 0.0)) | (min(a, b) == -kInfinity);
  const Mask undefined = (a != a) | (b != b) | (min(a, b) == kInfinity);
  const V limit = select(undefined, kNaN, select(unbounded, kInfinity, V(-kInfinity)));
  // The sign at a pole is a convention: SciPy's.
  const V sign =
      select(at_pole, sign_of(is_pole(small) & is_odd(b)), select(infinite, lone.factor, 1.0));
  return select(undefined | unbounded | infinite, {limit, sign}, lone / gamma_step(large, small));
}

PSICORE_INLINE Scaled any_beta(const V& a, const V& b) {
  const Scaled result = beta_of_positive(a, b);
  const Mask other = ~(is_positive_finite(a) & is_positive_finite(b));
  return any(other) ? select(other, beta_elsewhere(a, b), result) : result;
}

V beta(const V& a, const V& b) { return any_beta(a, b).value(); }

// As in beta_of_positive. A logarithm needs no extra precision, except beside its zeros.
PSICORE_INLINE V betaln_of_moderate(const V& a, const V& b) {
  const V za = a + 0.5, zb = b + 0.5;
  const ReducedLog<kParts> rest((kRoot2Pi * kRootInverseE) * sqrt(za) * ((a + b) / (a * b)));
  const V small =
      log_of_parts(rest.k, rest.m - 1.0) + (burnside(a) + burnside(b) - burnside(a + b));
  return small - mul_add(a, log1p_in_range(b / za), zb * log1p_in_range(a / zb));
}

V log_poch(const V& x, const V& step) {
  const V result = gamma_step(x, step).exponent.rounded();
  // Only an overflow makes the sum of finite arguments infinite, and the result with it.
  const V unbounded = select((x == kInfinity) & (step.abs() < kInfinity), step * x,
                             select((x + step == kInfinity) & (x < kInfinity),
                                    select(is_pole(x), -kInfinity, V(kInfinity)), kNaN));
  return select((step == 0.0) & (x == x), 0.0,
                select((x + step).abs() < kInfinity, result, unbounded));
}

// Γ(n + 1) / Γ(n - k + 1) over k!, with k or n - k, whichever is nearer to zero. A difference that
// is nearer to zero than k is exact.
V log_binom(const V& n, const V& given_k) {
  const V shrink = select(min(given_k, n - given_k) > kHugeShape, kShrink, V(1.0));
  const V k = select((n - given_k).abs() < given_k.abs(), n - given_k, given_k) / shrink;
  const Wide rest = (Wide::sum(n / shrink, -k) + V(1.0)).tidy();
  Wide log_k_factorial = select(k < 1.0, k * log_factorial_over(k), log_factorial(k));
  if (any(k < 0.0))
    log_k_factorial = select(k < 0.0, gamma_step(V(1.0), k).exponent, log_k_factorial);
  const V result = (gamma_step(rest, k).exponent - log_k_factorial).rounded() * shrink;
  const Mask vanishes = is_pole(rest) | is_pole(Wide::sum(k, 1.0));
  const Mask undefined = ((n < 0.0) & is_whole(n)) | (n != n) | (k != k) | (k == kInfinity);
  const V at_infinity = select(k == 0.0, 0.0, k * n);
  return select(undefined, kNaN,
                select(vanishes, -kInfinity, select(n == kInfinity, at_infinity, result)));
}

}  // namespace

// With a ≤ b, c = a + b and z(a) = a + ½, Burnside's formula gives
//   B = (1/a + 1/b) √(2π z(a)) e^E,
//   E = a ln(z(a) / z(c)) + deviance(z(b), z(c)) - z(a) + ε(a) + ε(b) - ε(c).
Scaled beta_of_positive(const V& first, const V& second) {
  const Mask huge = min(first, second) > kHugeShape;
  const V shrink = select(huge, 1 / kShrink, V(1.0)), a = min(first, second) * shrink,
          b = max(first, second) * shrink;
  const Wide za = Wide::sum(a, 0.5), zb = Wide::sum(b, 0.5), zc = za + b;
  const Wide exponent = log_ratio(za, zc, -b) * a + deviance(zb, zc, a) - za +
                        (burnside(a) + burnside(b) - burnside(a + b));
  Scaled result{exponent.times_exactly(select(huge, kShrink, V(1.0))), 1.0};
  result.multiply(kRoot2Pi * sqrt(za.high) * (1.0 + a / b), a);
  return result;
}

V betaln(const V& a, const V& b) {
  V result = betaln_of_moderate(min(a, b), max(a, b));
  const Mask moderate = (a > 1e-100) & (b > 1e-100) & (a + b < 1e100);
  if (any(~moderate)) result = select(moderate, result, any_beta(a, b).log_magnitude());
  const Mask cancels = (result.abs() < 0x1p-10) & (min(a, b) > 0.0) & (max(a, b) < 1e6);
  if (!any(cancels)) return result;
  const V u = select(cancels, a, kFarOut), v = select(cancels, b, kFarOut);
  const V precise =
      (precise_log_gamma(u) + precise_log_gamma(v) - precise_log_gamma(Wide::sum(u, v))).rounded();
  return select(cancels, select(a == 1.0, 0.0 - log(b), select(b == 1.0, 0.0 - log(a), precise)),
                result);
}

PSICORE_LOOP(beta, map<beta>)
PSICORE_LOOP(betaln, map<betaln>)
PSICORE_LOOP(log_poch, map<log_poch>)
PSICORE_LOOP(log_binom, map<log_binom>)

}  // namespace psicore::PSICORE_ISA
