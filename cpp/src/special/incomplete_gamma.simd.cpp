// The regularised incomplete gamma functions P and Q, and their inverses.
#include "special/gamma.hpp"
#include "special/quantile.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Q for x ≤ 1 and a P near 1. By DLMF 8.7.3, with e^u = x^a / Γ(1 + a),
// Q = -expm1(u) - e^u a Σ (-x)ⁿ / (n! (a + n)). The factor a, which may be tiny, is kept apart.
Tail upper_near_zero(const V& a, const V& x, const Mask& active) {
  const V u_over_a = log(x) - log_factorial_over(a), u = a * u_over_a, excess = expm1(u);
  V power = 1.0;
  const V sum = sum_series(
      active, 0.125, [&](double n) PSICORE_LAMBDA { return (power *= x * (-1 / n)) / (a + n); });
  const V q_over_a = -u_over_a * select(u == 0.0, 1.0, excess / u) - (1.0 + excess) * sum;
  Scaled mass{V(0.0), q_over_a};
  mass.multiply(a, 1.0);
  return {mass, exp(u - x) / q_over_a, ~Mask(0)};
}

// For positive, finite a and x, in the active lanes
Tail regular_tail(const V& a, const V& x, const Mask& active) {
  const Mask uniform = is_uniform(a, x - a), others = active & ~uniform;
  const V half = select(uniform, 0.0, V(0.5));
  const Wide exponent = deviance(Wide::sum(a, half), x, (Wide::sum(x, -a) - half).tidy());
  Tail tail = any(active & uniform) ? uniform_tail(exponent, a, x > a) : Tail::certain(0.0);
  if (!any(others)) return tail;

  // DLMF 8.7.1 for P, and the even part of 8.9.2 for Q
  const Mask upper = (x > a) & (x > 1.0);
  V term = 1.0;
  const V series = 1.0 + sum_series(others & ~upper, 1.0,
                                    [&](double n) PSICORE_LAMBDA { return term *= x / (a + n); });
  const V gap = x - a + 1.0;
  const auto fraction_term = [&](double n) PSICORE_LAMBDA {
    return Fraction{n * min(a - n, 1e305), gap + 2 * n};
  };
  const V fraction = continued_fraction(others & upper, gap, fraction_term(1), fraction_term);

  // x^a e^-x / Γ(1 + a) by Burnside's formula
  Scaled mass{-exponent - burnside(a), 1.0 / (kRoot2Pi * sqrt(x))};
  mass.multiply(select(upper, a, series), select(upper, fraction, 1.0));
  tail = select(uniform, tail, {mass, select(upper, fraction, a / series), upper});

  const Mask corner = active & (a < 1.0) & (x <= 1.0);
  if (!any(corner)) return tail;
  const Mask near_one = corner & (mass.value() > kLargestTail);
  return any(near_one) ? select(near_one, upper_near_zero(a, x, near_one), tail) : tail;
}

Tail tail_of(const V& a, const V& x) {
  const Mask regular = is_positive_finite(a) & is_positive_finite(x);
  const Tail tail = regular_tail(a, x, regular);
  if (!any(~regular)) return tail;
  const V limit = select((a >= 0.0) & (x >= 0.0) & (a != x), select(x > a, 1.0, V(0.0)), kNaN);
  return select(regular, tail, Tail::certain(limit));
}

template <Side side>
V probability(const V& a, const V& x) {
  return tail_of(a, x).probability<side>();
}

template <Side side>
V log_probability(const V& a, const V& x) {
  return tail_of(a, x).log_probability<side>();
}

V kind(const V& a, const V& x) {
  const V series = 1.0 + octave(x, -5, 10), fraction = 11.0 + octave(x, 0, 6);
  return select(is_uniform(a, x - a), 0.0,
                select((x > a) & (x > 1.0), fraction, select(a < 1.0, 16.0 + series, series)));
}

// A first guess at the quantile
V guess(const V& a, const Target& target) {
  // Wilson & Hilferty: the cube root is nearly normal.
  const V spread = 1.0 / (3.0 * sqrt(a)), root = 1.0 + spread * (target.normal_score() - spread);
  // Near zero, P = x^a / Γ(1 + a) (1 - a x / (1 + a) + ...).
  const V log_factorial = gammaln(1.0 + min(a, 1e6));
  const V power = exp(
      (select(target.lower < 0.5, log(target.lower), log1p(-target.upper)) + log_factorial) / a);
  const V ratio = power / (1.0 + a),
          near_zero = power * mul_add(ratio, mul_add(ratio, 1.5, 1.0), 1.0);
  // Far out, Q = x^(a - 1) e^-x / Γ(a).
  const V depth = log(a) - log(target.upper) - log_factorial;
  const V far_out = depth - (1.0 - a) * log(depth + 0.5);
  const V small_shape = select(depth > 0.8, far_out, near_zero);
  const V large_shape =
      select((a < 1e6) & ((ratio < 0.15) | (root < 0.2)), near_zero, a * root * root * root);
  return min(kLargestDouble, max(select(a < 0.5, small_shape, large_shape), kSmallestDouble));
}

struct Point {
  V a, x;

  PSICORE_INLINE Tail tail(const Mask& active) const { return regular_tail(a, x, active); }
  PSICORE_INLINE Bend bend() const { return {a - x, -x}; }
  PSICORE_INLINE Mask move(const V& step, const Mask& active) {
    const V old = x, moved = select(step < -0.5, x * exp(step), mul_add(x, expm1(step), x));
    // Zero is the answer only if it is reached from the smallest double.
    x = select(
        active,
        min(kLargestDouble, select(old > kSmallestDouble, max(kSmallestDouble, moved), moved)), x);
    return active & (x > 0.0) & ((x - old).abs() > mul_add(old, 0x1p-51, kSmallestDouble));
  }
};

template <Side side>
V quantile(const V& a, const V& p) {
  const Target target = Target::of<side>(p);
  const Mask regular = is_positive_finite(a) & target.is_inside();
  Point point{a, guess(a, target)};
  const Mask solved = regular & ~solve(point, target, regular);
  const V limit = select(target.lower == 0.0, 0.0, select(target.upper == 0.0, kInfinity, V(kNaN)));
  return select(solved, point.x, select(a >= 0.0, limit, kNaN));
}

template <Side side>
V quantile_kind(const V& a, const V& p) {
  return kind(a, guess(a, Target::of<side>(p)));
}

using enum Side;

}  // namespace

PSICORE_LOOP(gammainc, map_by_kind<probability<lower>, kind>)
PSICORE_LOOP(gammaincc, map_by_kind<probability<upper>, kind>)
PSICORE_LOOP(log_gammainc, map_by_kind<log_probability<lower>, kind>)
PSICORE_LOOP(log_gammaincc, map_by_kind<log_probability<upper>, kind>)
PSICORE_LOOP(gammaincinv, map_by_kind<quantile<lower>, quantile_kind<lower>>)
PSICORE_LOOP(gammainccinv, map_by_kind<quantile<upper>, quantile_kind<upper>>)

}  // namespace psicore::PSICORE_ISA
