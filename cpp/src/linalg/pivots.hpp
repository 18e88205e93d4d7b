// The steps that divide by a pivot, for a number or for a vector of them.
#pragma once

#include "simd/vec.hpp"

namespace psicore::PSICORE_ISA {

// 1 / pivot, but NaN for an infinite one, which would otherwise vanish from the result
template <class V>
PSICORE_INLINE V reciprocal(const V& pivot) {
  return V(1) / pivot + (pivot - pivot);
}

// Turns a column l of the factor and a vector v into l' and v', with l' l'ᵀ + sign v' v'ᵀ unchanged
// and v' zero at the pivot. A downdate uses the mixed form, which is the stable one (Bojanczyk,
// Brent, van Dooren & de Hoog 1987).
template <bool kUpdate, class V>
struct Rotation {
  V cosine, sine, secant;

  // Also replaces the pivot.
  PSICORE_INLINE static Rotation zeroing(V& pivot, const V& v) {
    const V old = pivot;
    pivot = sqrt(kUpdate ? mul_add(old, old, v * v) : (old - v) * (old + v));
    if constexpr (kUpdate) return {old / pivot, v / pivot, V(0)};
    return {pivot / old, v / old, old / pivot};
  }

  PSICORE_INLINE void apply(V& l, V& v) const {
    const V old = l;
    l = kUpdate ? mul_add(cosine, old, sine * v) : mul_add(-sine, v, old) * secant;
    v = mul_add(-sine, kUpdate ? old : l, cosine * v);
  }
};

}  // namespace psicore::PSICORE_ISA
