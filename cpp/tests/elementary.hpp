// The vector functions, one number at a time.
#pragma once

#include "runtime/isa.hpp"

namespace psicore {

enum class Elementary { exp, expm1, log, log1p, exp2m1 };

PSICORE_PER_ISA(double elementary(Elementary function, double x);)

}  // namespace psicore
