#pragma once

#include "psicore/matrix.hpp"
#include "runtime/isa.hpp"

namespace psicore {

// subtract_standard_kl for a run of consecutive entries
PSICORE_PER_ISA(double subtract_standard_kl_run(const double* mean, const double* var, Index size,
                                                double* dmean, double* dvar);)

}  // namespace psicore
