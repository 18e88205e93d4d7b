#pragma once

#include "psicore/summary.hpp"
#include "runtime/isa.hpp"

namespace psicore {

// Adds to `sums`. It and `origin` may be used up to 16 numbers past their ends.
PSICORE_PER_ISA(void add_deviations(Spread spread, ConstView x, const double* weights,
                                    const double* origin, View sums);)

}  // namespace psicore
