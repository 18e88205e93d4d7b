#pragma once

#include "psicore/summary.hpp"
#include "runtime/isa.hpp"

namespace psicore {

// Adds Σ w (x - origin) to sums[0], and Σ w divergence to sums[1]: (x - origin)², or r - 1 - ln r
// with r = x / origin. `sums` and `origin` may be used up to 16 numbers past their ends.
PSICORE_PER_ISA(void add_deviations(Spread kind, ConstView x, const double* weights,
                                    const double* origin, View sums);)

}  // namespace psicore
