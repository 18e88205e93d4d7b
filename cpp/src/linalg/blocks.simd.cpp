#include "linalg/blocks.hpp"

#include "linalg/registers.hpp"

namespace psicore::PSICORE_ISA {

void multiply_block(Op op, ConstView A, ConstView B, Write write, View C) {
  const Strided left =
      op == Op::plain ? Strided{A.data, A.stride, 1} : Strided{A.data, 1, A.stride};
  for_spans<kTileWidth>(C.cols, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
    for_groups<kTileHeight>(C.rows, [&]<int kRows>(Index row) PSICORE_LAMBDA {
      Vec<N> sums[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        sums[i] = write == Write::add ? span.load(C[row + i]) : 0.0;
      }
      add_combinations(left.from_row(row), B, B.rows, span, sums);
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) span.store(C[row + i], sums[i]);
    });
  });
}

void add_row_products_block(double scale, ConstView A, ConstView B, View C, Part part) {
  for_groups<kTileWidth>(C.cols, [&]<int kCols>(Index j) PSICORE_LAMBDA {
    const auto tile = [&]<int kRows>(Index i) PSICORE_LAMBDA {
      add_dot_products<kRows, kCols>(scale, A.row_range(i, kRows), B.row_range(j, kCols),
                                     C.block(i, j, kRows, kCols));
    };
    for_groups<kTileHeight>(C.rows, tile, part == Part::lower ? j : 0);
  });
}

void solve_lower_block(Op op, ConstView L, View B) {
  const Index n = L.rows;
  if (n == 0) return;
  // Lᵀ is lower triangular too, when the rows and columns are counted from the end.
  const bool plain = op == Op::plain;
  const Strided T = plain ? Strided{L.data, L.stride, 1} : Strided{L[n - 1] + n - 1, -1, -L.stride};
  const View X = plain ? B : View{B[n - 1], n, B.cols, -B.stride};

  for_spans<kTileWidth>(B.cols, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
    for_groups<kTileHeight>(n, [&]<int kRows>(Index row) PSICORE_LAMBDA {
      // x[i] = (b[i] - Σk T(i, k) x[k]) / T(i, i): first over the rows already solved, then
      // within the tile.
      Vec<N> x[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) x[i] = -span.load(X[row + i]);
      add_combinations(T.from_row(row), X, row, span, x);
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        PSICORE_UNROLLED for (int k = 0; k < i; ++k) x[i] =
            mul_add(T(row + i, row + k), x[k], x[i]);
        x[i] *= -1 / T(row + i, row + i);
        span.store(X[row + i], x[i]);
      }
    });
  });
}

}  // namespace psicore::PSICORE_ISA
