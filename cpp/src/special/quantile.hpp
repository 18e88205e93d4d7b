// Inverts a distribution function, in the variable v = ln x or logit x. There the density is
// log-concave, so the log of either tail is concave and Newton's method converges from anywhere.
#pragma once

#include "special/tails.hpp"

namespace psicore::PSICORE_ISA {

constexpr double kSmallestDouble = 0x1p-1074, kLargestDouble = 0x1.fffffffffffffp1023;

// The two tails that are wanted. The smaller is exact.
struct Target {
  V lower, upper;

  template <Side side>
  PSICORE_INLINE static Target of(const V& p) {
    return side == Side::lower ? Target{p, 1.0 - p} : Target{1.0 - p, p};
  }

  PSICORE_INLINE Mask is_inside() const { return (lower > 0.0) & (upper > 0.0); }

  // The standard normal's quantile, to 1e-5
  PSICORE_INLINE V normal_score() const {
    const V s = sqrt(-2.0 * log(min(lower, upper)));
    return sign_of(lower < upper) *
           (s - rational(s - 1.1774100225154747, kNormalQuantileTop, kNormalQuantileBottom));
  }
};

// The first two derivatives of the log density of v
struct Bend {
  V first, second;
};

// Moves `point` to the target in the active lanes, and returns those in which that failed. A point
// has tail() and bend(); move(step, active) adds to v, and tells where that still made a
// difference.
template <class Point>
PSICORE_INLINE Mask solve(Point& point, const Target& target, Mask active) {
  constexpr int kBoldSteps = 10, kMostSteps = 1000;
  for (int count = 0; count < kMostSteps && any(active); ++count) {
    const Tail tail = point.tail(active);
    const V wanted = select(tail.upper, target.upper, target.lower);
    const V miss =
        (tail.mass.exponent + log_ratio(tail.mass.factor, wanted, tail.mass.factor - wanted))
            .rounded();
    const V slope = sign_of(tail.upper) * tail.slope, newton = -miss / slope;

    // The slope grows at the rate w. If it kept to that, the step would be log1p(w newton) / w:
    // exact in a tail that falls doubly exponentially, where Newton's steps are short.
    const Bend bend = point.bend();
    const V w = bend.first - slope, dw = bend.second - slope * w, growth = max(w * newton, -0.999);
    const Mask bold = (miss.abs() < (count < kBoldSteps ? 1e12 : 1e-3)) & (growth.abs() > 0x1p-54);
    V step = select(bold, newton * (log1p(growth) / growth), newton);
    const V square = step * step, nonlinearity = square * (w * w + dw.abs() + 1.0);
    step = select(nonlinearity < 0.1, step - step * square * dw * (1.0 / 6), step);

    // What remains is of fourth order. Where the tail is flat, a miss within its rounding error
    // says nothing of the way to go.
    const Mask last = nonlinearity * nonlinearity * nonlinearity * square < 0x1p-106;
    active = active & (last | ~(miss.abs() < 0x1p-49));
    active = point.move(min(700.0, max(-700.0, step)), active) & ~last;
  }
  return active;
}

}  // namespace psicore::PSICORE_ISA
