// The two register tiles that all products are made of. Each keeps its sums in three quarters
// of the vector registers, and its operands in the rest.
#pragma once

#include "simd/vec.hpp"

namespace psicore::PSICORE_ISA {

constexpr int kTileHeight = 3 * native::kRegisters / 16, kTileWidth = 4;

// A matrix whose entries are read one at a time, so that any layout will do.
template <class T = double>
struct Strided {
  const T* data;
  Index row_step, col_step;

  PSICORE_INLINE const T& operator()(Index i, Index j) const {
    return data[i * row_step + j * col_step];
  }
  PSICORE_INLINE Strided from(Index i, Index j = 0) const {
    return {&(*this)(i, j), row_step, col_step};
  }
};

// Whether a tile asks for the rows of A that the next one needs, a cache line in each step
enum class Fetch { nothing, next_rows };

// sums[i] += Σk A(i, k) B[k][span], for k < depth. The fewer operands stay in registers.
template <Fetch kFetch = Fetch::nothing, int kRows, int N, bool kWhole, class T>
PSICORE_INLINE void add_combinations(Strided<T> A, Input<T> B, Index depth, Span<N, kWhole, T> span,
                                     Vec<N, T> (&sums)[kRows]) {
  for (Index k = 0; k < depth; ++k, A.data += A.col_step) {
    if constexpr (kFetch == Fetch::next_rows)
      __builtin_prefetch(&A(kRows + Index(std::size_t(k) % kRows), 0));
    if constexpr (N < kRows) {
      asm("" : "+r"(A.data));  // or GCC keeps a pointer for each row, and spills some
      Vec<N, T> b = span.load(B[k]);
      PSICORE_UNROLLED for (int j = 0; j < N; ++j) b.part[j] = native::in_register(b.part[j]);
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) sums[i] = mul_add(A(i, 0), b, sums[i]);
    } else {
      native::RealOf<T> a[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) a[i] = native::broadcast(A(i, 0));
      PSICORE_UNROLLED for (int j = 0; j < N; ++j) {
        const auto b = native::in_register(span.part(j).load(B[k]).part[0]);
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
          sums[i].part[j] = native::mul_add(a[i], b, sums[i].part[j]);
        }
      }
    }
  }
}

// C[i][j] += scale Σk A[i][k] B[j][k], for i < kRows and j < kCols
template <int kRows, int kCols>
PSICORE_INLINE void add_dot_products(double scale, ConstView A, ConstView B, View C) {
  Vec<kCols> sums[kRows];
  PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) sums[i] = 0.0;
  for_spans<1>(A.cols, [&](auto span) PSICORE_LAMBDA {
    native::Real a[kRows];
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
      a[i] = native::in_register(span.load(A[i]).part[0]);
    }
    PSICORE_UNROLLED for (int j = 0; j < kCols; ++j) {
      const native::Real b = native::in_register(span.load(B[j]).part[0]);
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        sums[i].part[j] = native::mul_add(a[i], b, sums[i].part[j]);
      }
    }
  });
  PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
    if constexpr (kCols == 4) {
      native::add_sums(sums[i].part, scale, C[i]);
    } else {
      PSICORE_UNROLLED for (int j = 0; j < kCols; ++j) {
        C[i][j] += scale * native::sum(sums[i].part[j]);
      }
    }
  }
}

}  // namespace psicore::PSICORE_ISA
