// Row-major matrices: views of the caller's memory, and aligned storage for our own.
#pragma once

#include <cstddef>

// For functions shared with code built for other instruction sets. A copy left out of line would
// be a weak symbol, and the linker might hand the AVX one to the baseline path.
#define PSICORE_INLINE [[gnu::always_inline]] inline

namespace psicore {

using Index = std::ptrdiff_t;

// Entry (i, j) is data[i * stride + j].
template <class T>
struct MatrixView {
  T* data;
  Index rows, cols, stride;

  PSICORE_INLINE T* operator[](Index i) const { return data + i * stride; }
  PSICORE_INLINE MatrixView block(Index i, Index j, Index height, Index width) const {
    return {data + i * stride + j, height, width, stride};
  }
  PSICORE_INLINE MatrixView row_range(Index i, Index height) const {
    return block(i, 0, height, cols);
  }
  PSICORE_INLINE MatrixView col_range(Index j, Index width) const {
    return block(0, j, rows, width);
  }
  PSICORE_INLINE operator MatrixView<const T>() const { return {data, rows, cols, stride}; }
};

using View = MatrixView<double>;
using ConstView = MatrixView<const double>;

// A matrix of zeros that owns its memory. Every row starts on a cache line.
class Matrix : public View {
 public:
  Matrix(Index height, Index width);
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  ~Matrix();
};

void fill(View A, double value);
void copy(ConstView from, View to);
void transpose(ConstView from, View to);

// Copies the lower triangle of a square matrix onto its upper one.
void mirror_lower(View A);

// Throws std::invalid_argument unless A, called `name` in the message, is rows x cols.
void require_shape(const char* name, ConstView A, Index rows, Index cols);

}  // namespace psicore
