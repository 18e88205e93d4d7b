// Each stationary kernel as a function of s, the squared distance in lengthscales: its value, and
// its slope in s. Rasmussen & Williams (2006), equations 4.9, 4.17 and 4.19.
#pragma once

#include "psicore/kernels.hpp"
#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

template <class V>
struct Shape {
  V value, slope, dalpha = 0.0;
};

// e^(-rate x) for x ≥ 0
template <int N>
PSICORE_INLINE Vec<N> decay(const Vec<N>& x, double rate = 1) {
  return exp2_minus(x * (-rate * kLog2E), 0);
}

// Calls body(shape), where shape(s) is the Shape at s.
template <class Body>
PSICORE_INLINE void with_shape(const Profile& profile, const Body& body) {
#define PSICORE_SHAPE [&]<class V>(const V& s) PSICORE_LAMBDA->Shape<V>
  switch (profile.kind) {
    case Profile::rbf:
      return body(PSICORE_SHAPE {
        const V e = decay(s, 0.5);
        return {e, -0.5 * e};
      });
    case Profile::matern12:  // At its cusp the slope is taken as zero, the mean of both sides'.
      return body(PSICORE_SHAPE {
        const V r = sqrt(s), e = decay(r);
        return {e, select(s > 0.0, -0.5 * e / r, 0.0)};
      });
    case Profile::matern32:
      return body(PSICORE_SHAPE {
        const V r = sqrt(3.0 * s), e = decay(r);
        return {mul_add(r, e, e), -1.5 * e};
      });
    case Profile::matern52:
      return body(PSICORE_SHAPE {
        const V r = sqrt(5.0 * s), e = decay(r);
        return {mul_add(s, 5.0 / 3, r + 1.0) * e, mul_add(r, e, e) * (-5.0 / 6)};
      });
    case Profile::rational_quadratic:
      return body(PSICORE_SHAPE {
        const V u = min(s * (0.5 / profile.alpha), 1e300), logarithm = log1p_in_range(u);
        const V value = decay(logarithm, profile.alpha), over = value / (1.0 + u);
        return {value, -0.5 * over, u * over - value * logarithm};
      });
    case Profile::custom:
      break;
  }
#undef PSICORE_SHAPE
}

}  // namespace psicore::PSICORE_ISA
