#pragma once

#include "special/stirling.hpp"

namespace psicore::PSICORE_ISA {

// Where both shapes exceed this their sum might overflow, and every exponent is proportional to
// them: so they are divided by kShrink, and the exponent is multiplied by it.
constexpr double kHugeShape = 1e290, kShrink = 0x1p16;

V betaln(const V& a, const V& b);

// B(a, b) for positive, finite a and b
Scaled beta_of_positive(const V& a, const V& b);

}  // namespace psicore::PSICORE_ISA
