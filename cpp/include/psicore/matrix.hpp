// Row-major matrices: views of the caller's memory, and aligned storage for our own.
#pragma once

#include <cstddef>
#include <type_traits>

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

// A read-only argument of a template for float and double, which takes T from the others.
template <class T>
using Input = MatrixView<const std::type_identity_t<T>>;

struct Uninitialised {};

// A matrix that owns its memory, of zeros by default. Every row starts on a cache line.
template <class T>
class MatrixOf : public MatrixView<T> {
 public:
  MatrixOf(Index height, Index width);
  MatrixOf(Index height, Index width, Uninitialised);
  MatrixOf(const MatrixOf&) = delete;
  MatrixOf& operator=(const MatrixOf&) = delete;
  ~MatrixOf();

 private:
  void* storage_;
};

using Matrix = MatrixOf<double>;

template <class T>
void fill(MatrixView<T> A, std::type_identity_t<T> value);
template <class T>
void copy(Input<T> from, MatrixView<T> to);
template <class T>
void transpose(Input<T> from, MatrixView<T> to);

// to += from
void add(ConstView from, View to);

// Sets A[i][j] = entry(i, j).
template <class Entry>
void assign(View A, const Entry& entry) {
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = 0; j < A.cols; ++j) A[i][j] = entry(i, j);
  }
}

// Copies the lower triangle of a square matrix onto its upper one.
template <class T>
void mirror_lower(MatrixView<T> A);

// Throws std::invalid_argument unless A, called `name` in the message, is rows x cols.
void require_shape(const char* name, ConstView A, Index rows, Index cols);

}  // namespace psicore
