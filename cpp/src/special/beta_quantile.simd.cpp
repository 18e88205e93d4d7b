// The inverses of the incomplete beta function.
#include "special/beta.hpp"
#include "special/incomplete_beta.hpp"
#include "special/quantile.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Adds `step` to logit x.
UnitPoint shifted(const UnitPoint& point, const V& step) {
  const Mask mirrored = point.y < point.x;
  const V near = min(point.x, point.y), far = max(point.x, point.y),
          own_step = select(mirrored, -step, step);
  const V excess = expm1(own_step), grown = near * exp(own_step), reciprocal = 1.0 / (far + grown);
  const Mask gentle = own_step.abs() < 0.5;
  const V change = near * (far * excess * reciprocal);
  const V new_near = select(gentle, near + change, grown * reciprocal),
          new_far = select(gentle, (1.0 - near) - change, far * reciprocal);
  return {select(mirrored, new_far, new_near), select(mirrored, new_near, new_far)};
}

PSICORE_INLINE UnitPoint off_the_ends(const UnitPoint& point) {
  return {max(point.x, kSmallestDouble), max(point.y, kSmallestDouble)};
}

UnitPoint guess(const V& a, const V& b, const Target& target) {
  // Paulson: x / y is a ratio of gamma variables, whose cube roots are nearly normal.
  const V z = target.normal_score(), var_a = (1.0 / 9) / a, var_b = (1.0 / 9) / b,
          mean_a = 1.0 - var_a, mean_b = 1.0 - var_b;
  const V lead = mean_b * mean_b - z * z * var_b;
  const V root = (mean_a * mean_b + z * sqrt(var_a * lead + var_b * mean_a * mean_a)) / lead;
  const Mask normal = (min(a, b) > 0.3) & (lead > 0.1) & (root > 0.1);

  // Near the ends the tails are e^(a v) / (a B) and e^(-b v) / (b B), while n e^v / (a + 1) or
  // n e^-v / (b + 1) is small.
  const V log_beta = beta_of_positive(a, b).log_magnitude(), half_n = 0.5 * a + 0.5 * b;
  const V left = (log(target.lower) + log(a) + log_beta) / a,
          right = -(log(target.upper) + log(b) + log_beta) / b;
  const V left_doubt = left + log(2.0 * half_n / (a + 1.0)),
          right_doubt = log(2.0 * half_n / (b + 1.0)) - right;
  const Mask at_end = ~normal | (min(left_doubt, right_doubt) < -2.5);
  const V end = min(740.0, max(select(left_doubt < right_doubt, left, right), -740.0));

  const UnitPoint start{select(at_end, 0.5, 0.5 * a / half_n),
                        select(at_end, 0.5, 0.5 * b / half_n)};
  return off_the_ends(shifted(start, min(700.0, select(at_end, end, 3.0 * log(root)))));
}

struct Point {
  V a, b;
  UnitPoint at;

  PSICORE_INLINE Tail tail(const Mask& active) const { return beta_tail(a, b, at, active); }
  PSICORE_INLINE Bend bend() const {
    return {a * at.y - b * at.x, -(a * at.x * at.y + b * at.x * at.y)};
  }
  PSICORE_INLINE Mask move(const V& step, const Mask& active) {
    // An end is the answer only if it is reached from the nearest double.
    const V old = min(at.x, at.y);
    const UnitPoint moved = shifted(at, step), inside = off_the_ends(moved);
    const Mask clamp = old > kSmallestDouble;
    const V before = at.x, after = select(clamp, inside.x, moved.x);
    at = {select(active, after, at.x), select(active, select(clamp, inside.y, moved.y), at.y)};
    const V now = min(at.x, at.y),
            change = max((now - old).abs(), select((after - before).abs() > 0x1p-40, 1.0, V(0.0)));
    return active & (now > 0.0) & (change > mul_add(old, 0x1p-51, kSmallestDouble));
  }
};

template <Side side>
V quantile(const V& a, const V& b, const V& p) {
  const Target target = Target::of<side>(p);
  const Mask regular = is_positive_finite(a) & is_positive_finite(b) & target.is_inside();
  Point point{a, b, guess(a, b, target)};
  const Mask solved = regular & ~solve(point, target, regular);
  const V x = select((a == b) & (p == 0.5), 0.5,
                     select(point.at.y < point.at.x, 1.0 - point.at.y, point.at.x));
  const V limit = select(target.lower == 0.0, 0.0, select(target.upper == 0.0, 1.0, V(kNaN)));
  return select(solved, x, select((a > 0.0) & (b > 0.0), limit, kNaN));
}

template <Side side>
V quantile_kind(const V& a, const V& b, const V& p) {
  return beta_kind(a, b, guess(a, b, Target::of<side>(p)).x);
}

}  // namespace

PSICORE_LOOP(betaincinv, map_by_kind<quantile<Side::lower>, quantile_kind<Side::lower>>)
PSICORE_LOOP(betainccinv, map_by_kind<quantile<Side::upper>, quantile_kind<Side::upper>>)

}  // namespace psicore::PSICORE_ISA
