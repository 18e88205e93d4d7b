#include "psicore/matrix.hpp"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "psicore/runtime.hpp"
#include "runtime/message.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr std::align_val_t kAlignment{kLine * sizeof(double)};

}  // namespace

Matrix::Matrix(Index height, Index width) : View{nullptr, height, width, padded_stride(width)} {
  require_memory(double(rows) * double(stride), "a work matrix");
  data = new (kAlignment) double[rows * stride]();
}

Matrix::~Matrix() { ::operator delete[](data, kAlignment); }

void fill(View A, double value) {
  for (Index i = 0; i < A.rows; ++i) std::fill_n(A[i], A.cols, value);
}

void copy(ConstView from, View to) {
  for (Index i = 0; i < from.rows; ++i) std::copy_n(from[i], from.cols, to[i]);
}

void transpose(ConstView from, View to) {
  // Four rows at a time turn single stores into whole vectors.
  Index i = 0;
  for (; i + 4 <= from.rows; i += 4) {
    for (Index j = 0; j < from.cols; ++j) {
      const double four[] = {from[i][j], from[i + 1][j], from[i + 2][j], from[i + 3][j]};
      std::copy_n(four, 4, to[j] + i);
    }
  }
  for (; i < from.rows; ++i) {
    for (Index j = 0; j < from.cols; ++j) to[j][i] = from[i][j];
  }
}

void mirror_lower(View A) {
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = 0; j < i; ++j) A[j][i] = A[i][j];
  }
}

void require_shape(const char* name, ConstView A, Index rows, Index cols) {
  if (A.rows == rows && A.cols == cols) return;
  throw std::invalid_argument(
      message("%s must have shape (%td, %td), not (%td, %td)", name, rows, cols, A.rows, A.cols));
}

}  // namespace psicore
