#pragma once

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

// sin πr - πr, and sin πr, for |r| ≤ ½
template <int N>
PSICORE_INLINE Vec<N> sin_pi_remainder(const Vec<N>& r) {
  const Vec<N> square = r * r;
  return r * square * polynomial(square, kSinPi);
}

template <int N>
PSICORE_INLINE Vec<N> sin_pi_near_zero(const Vec<N>& r) {
  return mul_add(r, kPi, sin_pi_remainder(r));
}

}  // namespace psicore::PSICORE_ISA
