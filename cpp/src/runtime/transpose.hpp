#pragma once

#include "psicore/matrix.hpp"
#include "runtime/isa.hpp"

namespace psicore {

PSICORE_PER_ISA(template <class T> void transpose_block(Input<T> from, MatrixView<T> to);)

}  // namespace psicore
