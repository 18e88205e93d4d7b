// Loops that only move numbers, in the widest vectors that the CPU has.
#pragma once

#include "psicore/matrix.hpp"
#include "runtime/isa.hpp"

namespace psicore {

PSICORE_PER_ISA(template <class T> void transpose_block(Input<T> from, MatrixView<T> to);
                template <class T> void fill_block(MatrixView<T> A, T value);
                void narrow_block(ConstView from, MatrixView<float> to);)

}  // namespace psicore
