// What the incomplete gamma and beta functions share. Each computes the tail that is at most
// about ¾, so that the other, one minus it, loses nothing.
#pragma once

#include "special/exponents.hpp"

namespace psicore::PSICORE_ISA {

enum class Side { lower, upper };

struct Tail {
  Scaled mass;
  V slope;     // |d ln mass / dv|, with v = ln x for the gamma and logit x for the beta
  Mask upper;  // which tail this is

  template <Side side>
  PSICORE_INLINE Mask is() const {
    return side == Side::upper ? upper : ~upper;
  }

  template <Side side>
  PSICORE_INLINE V probability() const {
    const V value = mass.value();
    return select(is<side>(), value, 1.0 - value);
  }

  template <Side side>
  PSICORE_INLINE V log_probability() const {
    return select(is<side>(), mass.log_magnitude(), log1p(0.0 - mass.value()));
  }

  // A lower tail of exactly 0 or 1, or NaN
  PSICORE_INLINE static Tail certain(const V& lower) {
    return {{V(0.0), 0.0 * lower}, 0.0, lower == 1.0};
  }

  PSICORE_INLINE friend Tail select(const Mask& condition, const Tail& yes, const Tail& no) {
    return {select(condition, yes.mass, no.mass), select(condition, yes.slope, no.slope),
            (condition & yes.upper) | (~condition & no.upper)};
  }
};

// exp(t²) erfc(t) for t ≥ 0
PSICORE_INLINE V erfcx(const V& t) {
  return 1.0 / mul_add(t, 1.5 + rational(t, kErfcxTop, kErfcxBottom), 1.0);
}

constexpr double kLargestTail = 0.75;

// The uniform expansion serves a `size` (the gamma's shape, or a b / (a + b)) from kUniformSize on,
// while the distance from the mean, in the same units, is under kUniformReach times the size.
constexpr double kUniformSize = 16, kUniformReach = 0.6;

PSICORE_INLINE Mask is_uniform(const V& size, const V& distance) {
  return (size >= kUniformSize) & (distance.abs() < kUniformReach * size);
}

// For the beta, skew = (b - a) / (a + b) and balance = a b / (a + b)². The gamma is their limit.
Tail uniform_tail(const Wide& deviance, const V& size, const Mask& upper, const V& skew,
                  const V& balance);
Tail uniform_tail(const Wide& deviance, const V& size, const Mask& upper);

// Σ term(n) from n = 1, for terms that shrink to nothing beside `scale`
template <class Term>
PSICORE_INLINE V sum_series(Mask active, const V& scale, const Term& term) {
  V sum = 0.0;
  for (double n = 1; any(active); ++n) {
    const V next = term(n);
    sum += select(active, next, 0.0);
    active = active & (next.abs() > kNegligible * (scale + sum.abs()));
  }
  return sum;
}

struct Fraction {
  V top, bottom;
};

// first + top(1) / (bottom(1) + top(2) / (bottom(2) + ...)), by Steed's method: as a series of
// differences, whose rounding errors do not compound.
template <class Term>
PSICORE_INLINE V continued_fraction(const Mask& active, const V& first, const Fraction& second,
                                    const Term& term) {
  V ratio = 1.0 / second.bottom, difference = second.top * ratio;
  const V start = first + difference;
  return start + sum_series(active, start.abs(), [&](double n) PSICORE_LAMBDA {
           const Fraction next = term(n + 1);
           const V scaled = next.top * ratio;
           ratio = 1.0 / (next.bottom + scaled);
           return difference *= -scaled * ratio;
         });
}

}  // namespace psicore::PSICORE_ISA
