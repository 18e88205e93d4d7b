#include "psicore/posterior.hpp"

#include <algorithm>

#include "linalg/triangles.hpp"
#include "psicore/kernels.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kTaskColumns = 96;  // they stay in cache from the first solve to the last sum

void add_column_squares(double sign, ConstView W, double* sums) {
  double own[kTaskColumns] = {};
  for (Index m = 0; m < W.rows; ++m) {
    for (Index j = 0; j < W.cols; ++j) own[j] += W[m][j] * W[m][j];
  }
  for (Index j = 0; j < W.cols; ++j) sums[j] += sign * own[j];
}

// Also writes each column's w and F⁻¹ w, end to end, as a row of `solved`, unless that is null.
void write_changes(ConstView L, ConstView factors, ConstView K, View changes, View solved) {
  const Index M = K.rows, P = factors.rows / std::max(M, Index{1});
  require_shape("L", L, M, M);
  require_shape("factors", factors, P * M, M);
  require_shape("changes", changes, std::max(P, Index{1}), K.cols);
  fill(changes, 0);
  const Job job{ceil_div(K.cols, kTaskColumns), (P + 1) * (M / 2.0 + 8) * M * K.cols};
  PerThread<Matrix> workspaces(job);
  parallel_for(job, [&](Index task, int thread) {
    const Index first = task * kTaskColumns, width = smaller(kTaskColumns, K.cols - first);
    const View work =
        workspaces.get(thread, P > 1 ? 2 * M : M, smaller(kTaskColumns, K.cols), Uninitialised{});
    const View W = work.block(0, 0, M, width), out = changes.col_range(first, width);
    copy(K.col_range(first, width), W);
    solve_lower(Op::plain, L, W);
    add_column_squares(-1, W, out[0]);
    if (solved.data) transpose(W, solved.block(first, 0, width, M));
    for (Index p = P - 1; p >= 0; --p) {
      const View restored = p > 0 ? work.block(M, 0, M, width) : W;
      if (p > 0) {
        copy(W, restored);
        std::copy_n(out[0], width, out[p]);
      }
      solve_lower(Op::plain, factors.row_range(p * M, M), restored);
      add_column_squares(1, restored, out[p]);
    }
    if (solved.data && P > 0) transpose(W, solved.block(first, M, width, M));
  });
}

}  // namespace

void variance_changes(ConstView L, ConstView factors, ConstView K, View changes) {
  write_changes(L, factors, K, changes, {});
}

void posterior_covariance(const Kernel& kernel, ConstView X, ConstView L, ConstView factors,
                          ConstView K, View covariance) {
  constexpr Index kDepth = 192;  // of a product, so that its panel stays in the first-level cache
  const Index M = K.rows, N = K.cols, depth = M + factors.rows;
  const Matrix solved(N, depth, Uninitialised{}), diagonal(2, N);
  require_shape("X", X, N, X.cols);
  write_changes(L, factors, K, diagonal.row_range(0, 1), solved);
  kernel.diag(X, diagonal[1]);
  kernel_matrix(kernel, X, covariance, Part::lower);

  const Job job{ceil_div(N, kTaskColumns), (depth / 2.0 + 8) * N * N};
  PerThread<Matrix> panels(job);
  parallel_for(job, [&](Index task, int thread) {
    const Index first = task * kTaskColumns, width = smaller(kTaskColumns, N - first);
    const View panel = panels.get(thread, depth, kTaskColumns, Uninitialised{}).col_range(0, width);
    const View below = covariance.block(first, first, N - first, width);
    transpose(solved.row_range(first, width), panel);
    const View restored = panel.row_range(M, factors.rows);
    assign(restored, [&](Index m, Index j) { return -restored[m][j]; });
    for (Index k = 0; k < depth; k += kDepth) {
      const Index count = smaller(kDepth, depth - k);
      PSICORE_DISPATCH(Triangles<double>::subtract_lower_product)(
          below, solved.block(first, k, N - first, count), panel.row_range(k, count), below);
    }
    for (Index j = 0; j < width; ++j) below[j][j] = diagonal[1][first + j] + diagonal[0][first + j];
    const Index end = first + width;
    mirror_lower(below.row_range(0, width));
    transpose(below.row_range(width, N - end), covariance.block(first, end, width, N - end));
  });
}

}  // namespace psicore
