// The regularised incomplete beta function I, with n = a + b, y = 1 - x and λ = a - n x.
#include "special/incomplete_beta.hpp"

#include "special/beta.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Here the fraction for the upper tail would be slow, and the power series is quick.
PSICORE_INLINE Mask is_near_zero(const V& b, const V& x) { return (b + 3.0) * x <= 1.0; }

// 1 - I for an I near 1. By DLMF 8.17.7, with e^u = x^a / (a B(a, b)),
// 1 - I = -expm1(u) - e^u a Σ (1 - b)ₖ xᵏ / (k! (a + k)).
Tail upper_near_zero(const V& given_a, const V& b, const V& x, const Mask& active) {
  // The result is proportional to so small an a, and would lose its digits to underflow.
  const V lift = select((given_a < 0x1p-900) & (b > 0x1p-700), 0x1p120, V(1.0)), a = given_a * lift;
  const V u = (wide_log(x) * a + log_gamma_step(b, a) - a * log_factorial_over(a)).rounded(),
          excess = expm1(u);
  V power = 1.0;
  const V sum = sum_series(active, 0.125, [&](double k) PSICORE_LAMBDA {
    return (power *= (k - b) * x * (1 / k)) / (a + k);
  });
  const V complement = -excess - (1.0 + excess) * a * sum;
  Scaled mass{V(0.0), 1.0};
  mass.multiply(complement, lift);
  return {mass, exp(mul_add(b, log1p(-x), u)) * (a / complement), ~Mask(0)};
}

// (a + 1) x^a y^b / (a B(a, b) I), for λ > -1. This is the even part of DLMF 8.17.22, written
// with λ as by DiDonato & Morris (1992), which keeps it from cancelling at large shapes.
PSICORE_INLINE V fraction(const V& a, const V& b, const V& x, const V& y, const V& lambda_plus_1,
                          const Mask& active) {
  V reciprocal = 1.0 / (a + 1.0);  // of a + 2k - 1
  const auto term = [&](double k, const V& lead) PSICORE_LAMBDA {
    const V common = (b - k) * x * reciprocal * k;
    const V top = common * ((a + b + (k - 1)) * x * lead);
    reciprocal = 1.0 / (a + (2 * k + 1));
    return Fraction{top, (k + common) + (a + k) * reciprocal * mul_add(k, 1.0 + y, lambda_plus_1)};
  };
  return continued_fraction(active, lambda_plus_1, term(1, 1.0), [&](double k) PSICORE_LAMBDA {
    return term(k, (a + (k - 1)) * reciprocal);
  });
}

// For an exact x ≤ ½
PSICORE_INLINE Tail tail_from_left(const V& a, const V& b, const V& x, const Mask& active) {
  const Wide y = Wide::sum(1.0, -x);
  const Wide lambda = ((-Wide::product(a, x) + a).tidy() - Wide::product(b, x)).tidy();
  const V n = a + b, size = min(a, b) * (max(a, b) / n);
  const Mask uniform = is_uniform(size, lambda.high), others = active & ~uniform;

  // deviance(z(a), z(n) x) + deviance(z(b), z(n) y), with z(a) = a + ½ in Burnside's formula and
  // z(a) = a in the uniform expansion. A tiny x is lifted clear of underflow.
  const V half = select(uniform, 0.0, V(0.5));
  const Wide zn = Wide::sum(a, b) + half;
  const Mask tiny = x < 0x1p-800;
  const Wide exponent =
      (deviance(Wide::sum(a, half), zn * select(tiny, x * 0x1p200, x),
                (-lambda - y.times_exactly(half)).tidy(), select(tiny, -200.0, V(0.0))) +
       deviance(Wide::sum(b, half), zn * y, (lambda - x * half).tidy()))
          .tidy();
  Tail tail = any(active & uniform)
                  ? uniform_tail(exponent, size, lambda.high < 0.0, (b - a) / n, size / n)
                  : Tail::certain(0.0);
  if (!any(others)) return tail;

  const Mask near_zero = is_near_zero(b, x), upper = (lambda.high < 0.0) & ~near_zero;
  const V own = select(upper, b, a), other = select(upper, a, b);
  const V h = fraction(own, other, select(upper, y.high, x), select(upper, x, y.high),
                       (select(upper, -lambda, lambda) + V(1.0)).rounded(), others);

  // x^a y^b / B(a, b) = (a b / n) exp(ε(n) - ε(a) - ε(b) - exponent) / √(2π x y z(n))
  Scaled mass{-exponent + (burnside(n) - burnside(a) - burnside(b)),
              1.0 / (kRoot2Pi * sqrt(x) * sqrt(y.high * zn.high))};
  mass.multiply(other, n);
  mass.multiply(own + 1.0, h);
  tail = select(uniform, tail, {mass, h * (own / (own + 1.0)), upper});

  const Mask corner = active & (a < 1.0) & near_zero;
  if (!any(corner)) return tail;
  const Mask near_one = corner & (mass.value() > kLargestTail);
  return any(near_one) ? select(near_one, upper_near_zero(a, b, x, near_one), tail) : tail;
}

Tail tail_of(const V& a, const V& b, const V& x) {
  const Mask regular = is_positive_finite(a) & is_positive_finite(b) & (x > 0.0) & (x < 1.0);
  const Tail tail = beta_tail(a, b, {x, 1.0 - x}, regular);
  if (!any(~regular)) return tail;
  // A zero or infinite shape puts all the mass at one end.
  const Mask valid = (a >= 0.0) & (b >= 0.0) & (x >= 0.0) & (x <= 1.0) & (max(a, b) > 0.0) &
                     (min(a, b) < kInfinity);
  const Mask all_below = (x == 1.0) | ((x > 0.0) & (a < b));
  return select(regular, tail, Tail::certain(select(valid, select(all_below, 1.0, V(0.0)), kNaN)));
}

template <Side side>
V probability(const V& a, const V& b, const V& x) {
  return tail_of(a, b, x).probability<side>();
}

template <Side side>
V log_probability(const V& a, const V& b, const V& x) {
  return tail_of(a, b, x).log_probability<side>();
}

using enum Side;

}  // namespace

Tail beta_tail(const V& a, const V& b, const UnitPoint& point, const Mask& active) {
  const Mask mirrored = point.y < point.x;
  const Mask huge = min(a, b) > kHugeShape;
  const V shrink = select(huge, 1 / kShrink, V(1.0)), restore = select(huge, kShrink, V(1.0));
  Tail tail = tail_from_left(select(mirrored, b, a) * shrink, select(mirrored, a, b) * shrink,
                             min(point.x, point.y), active);
  return {{tail.mass.exponent.times_exactly(restore), tail.mass.factor},
          tail.slope * restore,
          tail.upper ^ mirrored};
}

V beta_kind(const V& a, const V& b, const V& x) {
  const Mask mirrored = x > 0.5;
  const V near = select(mirrored, b, a), far = select(mirrored, a, b), from_end = min(x, 1.0 - x);
  const V n = a + b, spread = octave((far + 3.0) * from_end, -4, 10), lambda = near - n * from_end;
  const V method = select(is_near_zero(far, from_end), select(near < 1.0, 21.0, V(1.0)),
                          select(lambda < 0.0, 11.0, V(1.0)));
  return select(is_uniform(a * (b / n), lambda), 0.0, method + spread);
}

PSICORE_LOOP(betainc, map_by_kind<probability<lower>, beta_kind>)
PSICORE_LOOP(betaincc, map_by_kind<probability<upper>, beta_kind>)
PSICORE_LOOP(log_betainc, map_by_kind<log_probability<lower>, beta_kind>)
PSICORE_LOOP(log_betaincc, map_by_kind<log_probability<upper>, beta_kind>)

}  // namespace psicore::PSICORE_ISA
