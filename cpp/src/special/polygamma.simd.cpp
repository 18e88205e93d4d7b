#include "special/gamma.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// ψ'(1 + x) for x ≥ 0
PSICORE_INLINE V trigamma_after(const V& x) {
  return 1.0 / (x + (0.5 + rational(x, kTrigammaTop, kTrigammaBottom)));
}

// ψ'(x) = 1 / x² + ψ'(1 + x), and for negative x, π² / sin² πx - ψ'(1 - x)   (DLMF 5.15.5, 5.15.6)
PSICORE_INLINE V trigamma(const V& x) {
  const V after = trigamma_after(x.abs()), reciprocal = 1.0 / x;
  const V result = mul_add(reciprocal, reciprocal, after);
  const Mask negative = x < -0x1p-60;
  if (!any(negative)) return result;
  const Wide root = Wide(kWidePi) / Wide(sin_pi(x));
  return select(negative, select(is_whole(x), kInfinity, (root * root - after).rounded()), result);
}

// n! ζ(n + 1, x) for n ≥ 2 and x > 0: twelve terms of the sum, each over the first, and the rest
// by the Euler-Maclaurin formula (DLMF 25.11.5). Where that would diverge, the rest is negligible.
Scaled hurwitz(const V& n, const Wide& x) {
  constexpr int kDirect = 12;
  const V s = n + 1.0, reciprocal = 1.0 / max(x.high, 0x1p-900);
  const auto term = [&](double k)
                        PSICORE_LAMBDA { return exp(-s * log1p_in_range(k * reciprocal)); };
  const V y = x.high + double(kDirect), step = 1.0 / y, rate = min(s * step, 100.0);
  V rest = 0.0;
  for (int j = 11; j >= 0; --j) {
    rest = mul_add(rest, mul_add(2.0 * j + 1, step, rate) * mul_add(2.0 * j + 2, step, rate),
                   kEulerMaclaurin[j]);
  }
  V sum = term(kDirect) * (y / n + mul_add(rest, rate, 0.5));
  for (int k = kDirect - 1; k > 0; --k) sum += term(k);
  Scaled result{log_factorial(n) - Wide::sum(n, 1.0) * (wide_log(x.high) + x.low / x.high), 1.0};
  result.multiply(1.0 + sum, 1.0);
  return result;
}

// For negative x, with r its distance above the pole below it and s = n + 1,
// ζ(s, x) = ζ(s, r) + (-1)^s (ζ(s, 1 - r) - ζ(s, 1 - x)).
V hurwitz_of_negative(const V& n, const V& x) {
  const V nearest = round(x), below = select(nearest > x, nearest - 1.0, nearest),
          sign = sign_of(~is_odd(n));
  Scaled terms[] = {hurwitz(n, Wide::sum(x, -below)), hurwitz(n, Wide::sum(below + 1.0, -x)),
                    hurwitz(n, Wide::sum(1.0, -x))};
  terms[1].factor *= sign;
  terms[2].factor *= -sign;
  const Mask first_larger = (x - below) < 0.5;
  const Wide largest = select(first_larger, terms[0].exponent, terms[1].exponent);
  V sum = 0.0;
  for (const Scaled& term : terms) sum += Scaled{term.exponent - largest, term.factor}.value();
  const Mask cancel_exactly = (x + 0.5 == below + 1.0) & (x.abs() >= 0.5) & (sign < 0.0);
  return select(cancel_exactly, terms[2], Scaled{largest, sum}).value();
}

V polygamma(const V& n, const V& x) {
  V result = kNaN;
  if (const Mask high = is_whole(n) & (n >= 2.0) & (n < kInfinity); any(high)) {
    V zeta = select(x == kInfinity, 0.0, hurwitz(n, x).value());
    if (const Mask negative = x < 0.0; any(negative))
      zeta = select(negative, hurwitz_of_negative(n, x), zeta);
    zeta = select(x == x, select((x <= 0.0) & is_whole(x), kInfinity, zeta), x);
    result = select(high, sign_of(~is_odd(n)) * zeta, result);
  }
  if (any(n == 0.0)) result = select(n == 0.0, digamma(x), result);
  if (any(n == 1.0)) result = select(n == 1.0, trigamma(x), result);
  return result;
}

// Newton's method from Minka's starting point (Estimating a Dirichlet distribution, 2000). Far
// out on either side, ψ's expansions are inverted instead.
V digammainv(const V& y) {
  const V w = exp(y), inverse = 1.0 / w, square = inverse * inverse;
  const V large = w + mul_add(inverse, mul_add(square, 3.0 / 640, -1.0 / 24), 0.5);
  const V small = -1.0 / (y + kEulerGamma);
  const Mask middle = (y > -1e9) & (y < 6.0);
  V x = select(middle, select(y < -2.22, small, w + 0.5), 1.0);
  for (Mask active = middle; any(active);) {
    const V step = (y - digamma(x)) / trigamma(x);
    x = select(active, x + step, x);
    active = active & (step.abs() > 0x1p-28 * x);
  }
  return select(middle, x, select(y < 0.0, small, large));
}

}  // namespace

PSICORE_LOOP(digamma, map<digamma>)
PSICORE_LOOP(trigamma, map<trigamma>)
PSICORE_LOOP(polygamma, map<polygamma>)
PSICORE_LOOP(digammainv, map<digammainv>)

}  // namespace psicore::PSICORE_ISA
