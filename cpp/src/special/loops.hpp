// Each function over a block of packed doubles, on one thread.
#pragma once

#include "psicore/special.hpp"
#include "runtime/isa.hpp"

namespace psicore {

constexpr Index kSpecialBlock = 1024;  // the most elements in a call

// `out` may be one of the arguments.
using SpecialLoop = void(const double* const* arguments, Index count, double* out);

#define PSICORE_DECLARE(name, arity) SpecialLoop name##_loop;
PSICORE_PER_ISA(PSICORE_ELEMENTWISE_FUNCTIONS(PSICORE_DECLARE))
#undef PSICORE_DECLARE

}  // namespace psicore
