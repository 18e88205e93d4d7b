#include <algorithm>
#include <cmath>

#include "psicore/linalg.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kLeafWidth = 4;

Index factor_leaf(View A) {
  for (Index j = 0; j < A.cols; ++j) {
    const auto reduced = [&](Index i) {
      double entry = A[i][j];
      for (Index k = 0; k < j; ++k) entry -= A[i][k] * A[j][k];
      return entry;
    };
    const double pivot = reduced(j);
    if (!(pivot > 0 && std::isfinite(pivot))) return j + 1;
    A[j][j] = std::sqrt(pivot);
    const double reciprocal = 1 / A[j][j];
    for (Index i = j + 1; i < A.rows; ++i) A[i][j] = reduced(i) * reciprocal;
  }
  return 0;
}

// Factors a tall panel whose top square lies on the diagonal: its left half, then what that
// leaves of its right half. Nearly all the work is in the products.
Index factor_panel(View A) {
  if (A.cols <= kLeafWidth) return factor_leaf(A);
  const Index half = round_up(A.cols / 2, kLeafWidth), rest = A.cols - half;
  if (const Index failed = factor_panel(A.col_range(0, half))) return failed;
  const View below = A.block(half, 0, A.rows - half, half);
  const View right = A.block(half, half, A.rows - half, rest);
  add_row_products(-1, below, below.row_range(0, rest), right, Part::lower);
  const Index failed = factor_panel(right);
  return failed ? half + failed : 0;
}

}  // namespace

Index cholesky(View A) {
  const Index failed = factor_panel(A);
  for (Index i = 0; i < A.rows; ++i) std::fill(A[i] + i + 1, A[i] + A.cols, 0.0);
  return failed;
}

}  // namespace psicore
