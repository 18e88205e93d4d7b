// Numbers with about 100 bits, as the sum of two doubles (Dekker 1971).
#pragma once

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

// Sums are left as they fall: after cancellation `low` may rival `high`, until tidy() is called.
// So an overflow leaves `high` infinite, and spoils only `low`.
template <int N>
struct WideVec {
  using V = Vec<N>;
  V high, low;

  WideVec() = default;
  PSICORE_INLINE WideVec(const V& big, const V& small = 0.0) : high(big), low(small) {}
  PSICORE_INLINE WideVec(const double (&parts)[2]) : high(parts[0]), low(parts[1]) {}

  PSICORE_INLINE static WideVec look_up(const double* pairs, const Bits<N>& index) {
    WideVec result;
    PSICORE_UNROLLED for (int i = 0; i < N; ++i) {
      native::look_up_pairs(pairs, index.part[i], result.high.part[i], result.low.part[i]);
    }
    return result;
  }

  // All three are exact: the first where `big` is a multiple of the last place of `small`.
  PSICORE_INLINE static WideVec ordered_sum(const V& big, const V& small) {
    const V total = big + small;
    return {total, small - (total - big)};
  }
  PSICORE_INLINE static WideVec sum(const V& a, const V& b) {
    const V total = a + b, from_b = total - a;
    return {total, (a - (total - from_b)) + (b - from_b)};
  }
  PSICORE_INLINE static WideVec product(const V& a, const V& b) {
    const V rounded = a * b;
    return {rounded, product_error(a, b, rounded)};
  }

  PSICORE_INLINE V rounded() const { return select(high.abs() < kInfinity, high + low, high); }
  PSICORE_INLINE WideVec tidy() const {
    const V total = rounded();
    return {total, low - (total - high)};
  }

  PSICORE_INLINE WideVec operator-() const { return {-high, -low}; }
  PSICORE_INLINE WideVec times_exactly(const V& power_of_two) const {
    return {high * power_of_two, low * power_of_two};
  }

  PSICORE_INLINE friend WideVec operator+(const WideVec& a, const V& b) {
    const WideVec total = sum(a.high, b);
    return {total.high, total.low + a.low};
  }
  PSICORE_INLINE friend WideVec operator+(const WideVec& a, const WideVec& b) {
    const WideVec total = sum(a.high, b.high);
    return {total.high, total.low + (a.low + b.low)};
  }
  PSICORE_INLINE friend WideVec operator-(const WideVec& a, const V& b) { return a + -b; }
  PSICORE_INLINE friend WideVec operator-(const WideVec& a, const WideVec& b) { return a + -b; }

  PSICORE_INLINE friend WideVec operator*(const WideVec& a, const V& b) {
    const WideVec total = product(a.high, b);
    return {total.high, mul_add(a.low, b, total.low)};
  }
  PSICORE_INLINE friend WideVec operator*(const WideVec& a, const WideVec& b) {
    const WideVec total = product(a.high, b.high);
    return {total.high, mul_add(a.low, b.high, mul_add(a.high + a.low, b.low, total.low))};
  }
  // b must be tidy, and its reciprocal finite.
  PSICORE_INLINE friend WideVec operator/(const WideVec& a, const WideVec& b) {
    const V reciprocal = 1.0 / b.high, quotient = a.high * reciprocal;
    const WideVec back = b * quotient;
    return {quotient, ((a.high - back.high) + (a.low - back.low)) * reciprocal};
  }

  PSICORE_INLINE friend WideVec select(const Bits<N>& condition, const WideVec& yes,
                                       const WideVec& no) {
    return {select(condition, yes.high, no.high), select(condition, yes.low, no.low)};
  }
};

// a b - c with one rounding, for a b within a factor of two of c
template <int N>
PSICORE_INLINE Vec<N> multiply_and_cancel(const Vec<N>& a, const Vec<N>& b, double c) {
  if constexpr (native::kFused) return mul_add(a, b, -c);
  const auto [high, low] = WideVec<N>::product(a, b);
  return (high - c) + low;
}

// Σ c[i] x^i for i < kTerms, of which only the first kWideTerms need the extra precision
template <int kWideTerms, int kTerms, int N>
PSICORE_INLINE WideVec<N> wide_polynomial(const WideVec<N>& x, const double (*c)[2]) {
  Vec<N> tail = c[kTerms - 1][0];
  PSICORE_UNROLLED for (int i = kTerms - 2; i >= kWideTerms; --i) {
    tail = mul_add(tail, x.high, c[i][0]);
  }
  WideVec<N> p = WideVec<N>(c[kWideTerms - 1]) + tail * (x.high + x.low);
  for (int i = kWideTerms - 2; i >= 0; --i) p = p * x + WideVec<N>(c[i]);
  return p;
}

}  // namespace psicore::PSICORE_ISA
