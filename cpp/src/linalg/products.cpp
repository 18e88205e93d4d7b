// Cuts products into panels for the threads, and gives each to our loops or to BLAS.
#include <algorithm>
#include <optional>

#include "linalg/blocks.hpp"
#include "runtime/blas.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

// Once every dimension is this long the operands have left the cache, and BLAS's packing pays.
constexpr Index kBlasSize = 256;

// Rows or columns in a panel: a whole number of register tiles on every instruction set.
constexpr Index kOwnPanel = 96, kBlasPanel = 192;

// Calls own(start, count) or lent(blas, start, count) on panels that cover [0, length), for an
// operation whose other two dimensions are a and b.
template <class Own, class Lent>
void for_panels(Index length, Index a, Index b, const Own& own, const Lent& lent) {
  if (length <= kOwnPanel) return own(0, length);
  std::optional<Blas> blas;
  if (std::min({length, a, b}) >= kBlasSize && Blas::available()) blas.emplace();
  const Index panel = blas ? kBlasPanel : kOwnPanel;
  parallel_for({ceil_div(length, panel), double(length) * a * b}, [&](Index task, int) {
    const Index start = task * panel, count = std::min(panel, length - start);
    blas ? lent(*blas, start, count) : own(start, count);
  });
}

}  // namespace

void multiply(Op op, ConstView A, ConstView B, Write write, View C) {
  for_panels(
      C.cols, C.rows, B.rows,
      [&](Index j, Index n) {
        PSICORE_DISPATCH(multiply_block)(op, A, B.col_range(j, n), write, C.col_range(j, n));
      },
      [&](const Blas& blas, Index j, Index n) {
        blas.gemm(1, op, A, Op::plain, B.col_range(j, n), write == Write::add, C.col_range(j, n));
      });
}

void add_row_products(double scale, ConstView A, ConstView B, View C, Part part) {
  const auto top = [&](Index j) { return part == Part::lower ? std::min(j, C.rows) : 0; };
  const auto left = [&](Index j) { return A.row_range(top(j), A.rows - top(j)); };
  const auto out = [&](Index j, Index n) { return C.block(top(j), j, C.rows - top(j), n); };
  for_panels(
      C.cols, C.rows, A.cols,
      [&](Index j, Index n) {
        PSICORE_DISPATCH(add_row_products_block)(scale, left(j), B.row_range(j, n), out(j, n),
                                                 part);
      },
      [&](const Blas& blas, Index j, Index n) {
        blas.gemm(scale, Op::plain, left(j), Op::transposed, B.row_range(j, n), 1, out(j, n));
      });
}

}  // namespace psicore
