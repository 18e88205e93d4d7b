#include "densities/summary.hpp"

#include "runtime/sizes.hpp"

namespace psicore {

void sum_deviations(Spread spread, ConstView x, const double* weights, const double* origin,
                    View sums) {
  constexpr Index kWidest = 16, kBlockRows = 256;
  require_shape("sums", sums, 2, x.cols);
  if (x.cols == 0) return;
  // Narrow rows of equal weight are laid side by side, to fill the vectors.
  const Index fold = weights == nullptr && x.cols < 4 * kWidest ? kWidest : 1,
              width = fold * x.cols;
  const Matrix origins(1, width + kWidest), parts(2, width + kWidest);
  assign(origins, [&](Index, Index j) { return origin[j < x.cols ? j : j % x.cols]; });
  const auto add_rows = [&](ConstView rows) {
    for (Index i = 0; i < rows.rows; i += kBlockRows) {
      PSICORE_DISPATCH(add_deviations)(spread,
                                       rows.row_range(i, smaller(kBlockRows, rows.rows - i)),
                                       weights ? weights + i : nullptr, origins[0], parts);
    }
  };
  add_rows({x.data, x.rows / fold, width, width});
  add_rows(x.row_range(x.rows - x.rows % fold, x.rows % fold));
  fill(sums, 0);
  for (Index k = 0; k < fold; ++k) add(parts.col_range(k * x.cols, x.cols), sums);
}

}  // namespace psicore
