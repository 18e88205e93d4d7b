#pragma once

#include "special/tails.hpp"

namespace psicore::PSICORE_ISA {

// A point of (0, 1) as x and y = 1 - x, of which the smaller is exact
struct UnitPoint {
  V x, y;
};

// For positive, finite shapes, in the active lanes
Tail beta_tail(const V& a, const V& b, const UnitPoint& point, const Mask& active);

// For map_by_kind
V beta_kind(const V& a, const V& b, const V& x);

}  // namespace psicore::PSICORE_ISA
