#include "densities/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "psicore/linalg.hpp"
#include "psicore/special.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kBlockRows = 256;  // summed by themselves, which keeps rounding errors small

// What add_deviations adds, from zero
void sum_deviations(Spread kind, ConstView x, const double* weights, const double* origin,
                    View sums) {
  constexpr Index kWidest = 16;
  // Narrow rows of equal weight are laid side by side, to fill the vectors.
  const bool folds = weights == nullptr && x.cols < 4 * kWidest && x.rows >= 2 * kWidest;
  const Index fold = folds ? kWidest : 1, width = fold * x.cols;
  const Matrix work(3, width + kWidest);
  const View parts = work.row_range(1, 2);
  for (Index j = 0; j < work.cols; ++j) work[0][j] = j < x.cols ? origin[j] : work[0][j - x.cols];
  const auto add_rows = [&](ConstView rows) {
    for (Index i = 0; i < rows.rows; i += kBlockRows) {
      PSICORE_DISPATCH(add_deviations)(kind, rows.row_range(i, smaller(kBlockRows, rows.rows - i)),
                                       weights ? weights + i : nullptr, work[0], parts);
    }
  };
  add_rows({x.data, x.rows / fold, width, width});
  fill(sums, 0);
  for (Index k = 0; k < fold; ++k) add(parts.col_range(k * x.cols, x.cols), sums);
  fill(parts, 0);
  add_rows(x.row_range(x.rows - x.rows % fold, x.rows % fold));
  add(parts.col_range(0, x.cols), sums);
}

// Σ w (x - mean)(x - mean)ᵀ, given the rest of the summary
void sum_outer_products(ConstView x, const double* weights, Summary summary) {
  const Index d = summary.spread.cols;
  const Matrix block(x.cols, smaller(kBlockRows, x.rows), Uninitialised{});
  for (Index first = 0; first < x.rows; first += kBlockRows) {
    const View deviations = block.col_range(0, smaller(kBlockRows, x.rows - first));
    transpose(x.row_range(first, deviations.cols), deviations);
    double roots[kBlockRows];
    for (Index i = 0; i < deviations.cols; ++i)
      roots[i] = weights ? std::sqrt(weights[first + i]) : 1;
    for (Index j = 0; j < x.cols; ++j) {
      const double origin = summary.origin[j], offset = summary.offset[j];
      double* row = deviations[j];
      for (Index i = 0; i < deviations.cols; ++i) row[i] = ((row[i] - origin) - offset) * roots[i];
    }
    for (Index j = 0; j < x.cols; j += d) {
      const ConstView own = deviations.row_range(j, d);
      add_row_products(1, own, own, summary.spread.row_range(j, d), Part::lower);
    }
  }
  for (Index j = 0; j < x.cols; j += d) mirror_lower(summary.spread.row_range(j, d));
}

}  // namespace

double summarize(Spread kind, ConstView x, const double* weights, Summary summary) {
  const auto [origin, offset, spread] = summary;
  require_shape("spread", spread, x.cols, kind == Spread::outer ? spread.cols : 1);
  double count = x.rows;
  if (weights) row_sums({weights, 1, x.rows, x.rows}, &count);
  std::fill_n(origin, x.cols, 1.0);
  std::fill_n(offset, x.cols, 0.0);
  fill(spread, 0);
  if (count == 0 || x.cols == 0) return count;

  // The first pass finds an origin near the mean, and the second what is left.
  const Matrix sums(2, x.cols, Uninitialised{});
  const double* anchor = x[weights ? std::max_element(weights, weights + x.rows) - weights : 0];
  sum_deviations(Spread::none, x, weights, anchor, sums);
  for (Index j = 0; j < x.cols; ++j) origin[j] = anchor[j] + sums[0][j] / count;
  sum_deviations(kind, x, weights, origin, sums);
  for (Index j = 0; j < x.cols; ++j) {
    offset[j] = sums[0][j] / count;
    const double ratio =
        offset[j] / origin[j];  // a rounding error, so r - 1 - ln r is its ½ square
    if (kind == Spread::square) *spread[j] = sums[1][j] - count * (offset[j] * offset[j]);
    if (kind == Spread::log) *spread[j] = sums[1][j] - count * (ratio * ratio / 2);
  }
  if (kind == Spread::outer) sum_outer_products(x, weights, summary);
  return count;
}

void row_sums(ConstView A, double* sums) {
  constexpr Index kChains = 8;
  if (A.cols > kBlockRows) {  // by halves
    std::vector<double> right(A.rows);
    row_sums(A.col_range(0, A.cols / 2), sums);
    row_sums(A.col_range(A.cols / 2, A.cols - A.cols / 2), right.data());
    for (Index i = 0; i < A.rows; ++i) sums[i] += right[i];
    return;
  }
  const Index whole = A.cols - A.cols % kChains;
  for (Index i = 0; i < A.rows; ++i) {
    double total = 0;
    if (whole > 0) {
      double parts[kChains] = {};
      for (Index j = 0; j < whole; j += kChains) {
        for (Index k = 0; k < kChains; ++k) parts[k] += A[i][j + k];
      }
      for (const double part : parts) total += part;
    }
    for (Index j = whole; j < A.cols; ++j) total += A[i][j];
    sums[i] = total;
  }
}

void log_monomials(ConstView x, const double* powers, double* logs, double* sums) {
  const Index height = ceil_div(2048, x.cols);  // rows that stay in the first-level cache
  const Job job{ceil_div(x.rows, height), 20.0 * x.rows * x.cols};
  PerThread<Matrix> scratch(job);
  parallel_for(job, [&](Index task, int thread) {
    const Index first = task * height, rows = smaller(height, x.rows - first);
    double* each = scratch.get(thread, 1, height * x.cols, Uninitialised{}).data;
    const special::Sequence<const double> entries{x[first]};
    special::evaluate(special::Function::logarithm, rows * x.cols, &entries, {each});
    for (Index i = first; i < first + rows; ++i, each += x.cols)
      logs[i] = std::transform_reduce(each, each + x.cols, powers, 0.0);
    row_sums(x.row_range(first, rows), sums + first);
  });
}

}  // namespace psicore
