// The vector that the special functions are written in, and the loops that feed it.
//
// A function computes each method that any lane needs and selects among the results. A lane's
// result must never depend on the other lanes: iterations freeze each lane as it converges.
#pragma once

#include "simd/wide.hpp"
#include "special/coefficients.hpp"
#include "special/loops.hpp"

namespace psicore::PSICORE_ISA {

constexpr int kParts = 2;
using V = Vec<kParts>;
using Mask = Bits<kParts>;
using Wide = WideVec<kParts>;

static constexpr auto& kWidePi = kWideConstants[0];
static constexpr auto& kWideLn2 = kWideConstants[1];
static constexpr auto& kWideHalfLog2Pi = kWideConstants[2];
static constexpr auto& kDigammaRoot = kWideConstants[3];

// A series ends at a term this small beside its sum.
constexpr double kNegligible = 0x1p-56;

// The rational functions have reached their limits here, and their polynomials do not overflow.
constexpr double kFarOut = 0x1p53;

template <int kTop, int kBottom>
PSICORE_INLINE V rational(const V& x, const double (&top)[kTop], const double (&bottom)[kBottom]) {
  const V clamped = min(x, kFarOut);
  return polynomial(clamped, top) / polynomial(clamped, bottom);
}

PSICORE_INLINE Mask is_whole(const V& x) { return round(x) == x; }
PSICORE_INLINE Mask is_odd(const V& whole) { return ~is_whole(0.5 * whole); }
PSICORE_INLINE Mask is_positive_finite(const V& x) { return (x > 0.0) & (x < kInfinity); }
PSICORE_INLINE V sign_of(const Mask& negative) { return select(negative, -1.0, V(1.0)); }

// The arguments from element i on, for a function of so many vectors
template <auto function>
PSICORE_INLINE V call_at(const double* const* arguments, Index i) {
  const auto at = [&](int k) PSICORE_LAMBDA { return V::load(arguments[k] + i); };
  if constexpr (requires(V x) { function(x); }) {
    return function(at(0));
  } else if constexpr (requires(V x) { function(x, x); }) {
    return function(at(0), at(1));
  } else {
    return function(at(0), at(1), at(2));
  }
}

template <class... Arguments>
constexpr int arity_of(V (*)(Arguments...)) {
  return sizeof...(Arguments);
}

// out[i] = function(arguments[0][i], ...). Spare lanes at the end repeat the last element.
template <auto function>
void map(const double* const* arguments, Index count, double* out) {
  constexpr Index kAhead = 256;  // a long formula keeps the CPU from reading ahead by itself
  alignas(64) double padded[4][V::kSize];
  const double* const rest[] = {padded[0], padded[1], padded[2]};
  for (Index i = 0; i < count; i += V::kSize) {
    const Index left = count - i;
    const bool whole = left >= V::kSize;
    for (int k = 0; k < arity_of(function); ++k) {
      for (Index j = 0; j < V::kSize; j += kLine) __builtin_prefetch(arguments[k] + i + kAhead + j);
    }
    for (int k = 0; !whole && k < arity_of(function); ++k) {
      V(arguments[k][count - 1]).store(padded[k]);
      for (Index j = 0; j < left - 1; ++j) padded[k][j] = arguments[k][i + j];
    }
    call_at<function>(whole ? arguments : rest, whole ? i : 0).store(whole ? out + i : padded[3]);
    for (Index j = 0; !whole && j < left; ++j) out[i + j] = padded[3][j];
  }
}

constexpr int kKinds = 32;

// The same results, after sorting the elements by kind(arguments...), a whole number below kKinds.
// Lanes of a kind take the same method for about as many steps, so little of their work is wasted.
template <auto function, auto kind>
void map_by_kind(const double* const* arguments, Index count, double* out) {
  if (count <= V::kSize) return map<function>(arguments, count, out);
  alignas(64) double sorted[3][kSpecialBlock], results[kSpecialBlock];
  int places[kSpecialBlock], next[kKinds + 1] = {};
  map<kind>(arguments, count, results);
  for (Index i = 0; i < count; ++i) places[i] = next[int(results[i]) + 1]++;
  for (int k = 0; k < kKinds; ++k) next[k + 1] += next[k];
  for (Index i = 0; i < count; ++i) {
    places[i] += next[int(results[i])];
    for (int k = 0; k < arity_of(function); ++k) sorted[k][places[i]] = arguments[k][i];
  }
  const double* const inputs[] = {sorted[0], sorted[1], sorted[2]};
  map<function>(inputs, count, results);
  for (Index i = 0; i < count; ++i) out[i] = results[places[i]];
}

// ⌊log₂ x⌋ - first, clamped to [0, count), and 0 for NaN
PSICORE_INLINE V octave(const V& x, int first, int count) {
  const V field = V::from_bits((x.bits() >> 52) | V(0x1p52).bits()) - 0x1p52;
  return select(x > 0.0, min(max(field - double(1023 + first), 0.0), count - 1.0), 0.0);
}

}  // namespace psicore::PSICORE_ISA

// Defines name_loop, which loops.hpp declares, by one of the two maps.
#define PSICORE_LOOP(name, ...)                                                \
  void name##_loop(const double* const* arguments, Index count, double* out) { \
    __VA_ARGS__(arguments, count, out);                                        \
  }
