#include "runtime/copies.hpp"

#include "simd/transpose.hpp"

namespace psicore::PSICORE_ISA {

template <class T>
void transpose_block(Input<T> from, MatrixView<T> to) {
  copy_transposed<T>(from, from.rows, from.cols, to);
}

template <class T>
void fill_block(MatrixView<T> A, T value) {
  for (Index i = 0; i < A.rows; ++i) {
    for_spans<1, T>(A.cols, [&](auto span) PSICORE_LAMBDA { span.store(A[i], value); });
  }
}

void narrow_block(ConstView from, MatrixView<float> to) {
  for (Index i = 0; i < from.rows; ++i) {
    for (Index j = 0; j < from.cols; ++j) to[i][j] = from[i][j];
  }
}

template void fill_block(MatrixView<float>, float);
template void fill_block(MatrixView<double>, double);
template void transpose_block(Input<float>, MatrixView<float>);
template void transpose_block(Input<double>, MatrixView<double>);

}  // namespace psicore::PSICORE_ISA
