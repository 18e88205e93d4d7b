#include "psicore/matrix.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "psicore/runtime.hpp"
#include "runtime/copies.hpp"
#include "runtime/message.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

// Rows that a transposition writes at a time, so that they stay in cache
constexpr Index kBand = 32;

// Fresh memory costs a page fault each 4 kB, which can rival the work done in it. So large blocks
// ask for huge pages.
constexpr Index kHugePage = 1 << 21;

}  // namespace

template <class T>
MatrixOf<T>::MatrixOf(Index height, Index width) : MatrixOf(height, width, Uninitialised{}) {
  std::fill_n(this->data, height * this->stride, T(0));
}

template <class T>
MatrixOf<T>::MatrixOf(Index height, Index width, Uninitialised)
    : MatrixView<T>{nullptr, height, width, padded_stride<T>(width)} {
  require_memory(double(height) * double(this->stride) * sizeof(T) / sizeof(double),
                 "a work matrix");
  const Index bytes = height * this->stride * sizeof(T);
  const Index alignment = bytes >= kHugePage / 2 ? kHugePage : kLine * sizeof(double);
  const Index size = round_up(bytes, alignment);
  // Aligning by hand: for a small matrix, aligned_alloc takes longer than the work.
  if ((storage_ = std::malloc(size + alignment)) == nullptr) throw std::bad_alloc();
  this->data = reinterpret_cast<T*>(round_up(reinterpret_cast<Index>(storage_), alignment));
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(this->data, size, MADV_HUGEPAGE);
#endif
}

template <class T>
MatrixOf<T>::~MatrixOf() {
  std::free(storage_);
}

template <class T>
void fill(MatrixView<T> A, std::type_identity_t<T> value) {
  if (A.stride == A.cols) A = {A.data, 1, A.rows * A.cols, 0};
  PSICORE_DISPATCH(fill_block<T>)(A, value);
}

template <class T>
void copy(Input<T> from, MatrixView<T> to) {
  for (Index i = 0; i < from.rows; ++i) std::copy_n(from[i], from.cols, to[i]);
}

template <class T>
void transpose(Input<T> from, MatrixView<T> to) {
  for (Index j = 0; j < from.cols; j += kBand) {
    const Index width = smaller(kBand, from.cols - j);
    PSICORE_DISPATCH(transpose_block<T>)(from.col_range(j, width), to.row_range(j, width));
  }
}

template <class T>
void mirror_lower(MatrixView<T> A) {
  for (Index first = 0; first < A.rows; first += kBand / 2) {
    const Index end = smaller(first + kBand / 2, A.rows);
    for (Index i = first; i < end; ++i) {
      for (Index j = first; j < i; ++j) A[j][i] = A[i][j];
    }
    transpose(A.block(end, first, A.rows - end, end - first),
              A.block(first, end, end - first, A.rows - end));
  }
}

#define PSICORE_INSTANTIATE(T)                      \
  template class MatrixOf<T>;                       \
  template void fill(MatrixView<T>, T);             \
  template void copy(Input<T>, MatrixView<T>);      \
  template void transpose(Input<T>, MatrixView<T>); \
  template void mirror_lower(MatrixView<T>);
PSICORE_INSTANTIATE(float)
PSICORE_INSTANTIATE(double)

void add(ConstView from, View to) {
  assign(to, [&](Index i, Index j) { return to[i][j] + from[i][j]; });
}

void require_shape(const char* name, ConstView A, Index rows, Index cols) {
  if (A.rows == rows && A.cols == cols) return;
  throw std::invalid_argument(
      message("%s must have shape (%td, %td), not (%td, %td)", name, rows, cols, A.rows, A.cols));
}

}  // namespace psicore
