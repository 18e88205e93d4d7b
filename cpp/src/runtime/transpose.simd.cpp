#include "runtime/transpose.hpp"

#include "simd/transpose.hpp"

namespace psicore::PSICORE_ISA {

template <class T>
void transpose_block(Input<T> from, MatrixView<T> to) {
  copy_transposed<T>(from, from.rows, from.cols, to);
}

template void transpose_block(Input<float>, MatrixView<float>);
template void transpose_block(Input<double>, MatrixView<double>);

}  // namespace psicore::PSICORE_ISA
