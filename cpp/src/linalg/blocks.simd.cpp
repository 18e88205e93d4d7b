#include "linalg/blocks.hpp"

#include "linalg/registers.hpp"

namespace psicore::PSICORE_ISA {

void multiply_block(Op op, ConstView A, ConstView B, Write write, View C) {
  const Strided<> left =
      op == Op::plain ? Strided<>{A.data, A.stride, 1} : Strided<>{A.data, 1, A.stride};
  for_spans<kTileWidth>(C.cols, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
    for_groups<kTileHeight>(C.rows, [&]<int kRows>(Index row) PSICORE_LAMBDA {
      Vec<N> sums[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        sums[i] = write == Write::add ? span.load(C[row + i]) : 0.0;
      }
      add_combinations(left.from(row), B, B.rows, span, sums);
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

}  // namespace psicore::PSICORE_ISA
