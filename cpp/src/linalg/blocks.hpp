// The products of psicore/linalg.hpp on one thread, for operands that stay in cache.
#pragma once

#include "psicore/linalg.hpp"
#include "runtime/isa.hpp"

namespace psicore {

PSICORE_PER_ISA(void multiply_block(Op op, ConstView A, ConstView B, Write write, View C);
                void add_row_products_block(double scale, ConstView A, ConstView B, View C,
                                            Part part);)

}  // namespace psicore
