#pragma once

#include "psicore/extremes.hpp"
#include "runtime/isa.hpp"

namespace psicore {

PSICORE_PER_ISA(Extremes extremes_of_rows(ConstView A);)

}  // namespace psicore
