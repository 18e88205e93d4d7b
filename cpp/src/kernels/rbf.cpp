#include "psicore/rbf.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/rbf_blocks.hpp"
#include "runtime/message.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kBlockRows = 64;
constexpr Index kBlockCols = 256;  // so that the block's share of Y stays in the first-level cache

// Calls body(j, width) on blocks that cover the columns.
template <class Body>
void for_column_blocks(Index cols, const Body& body) {
  for (Index j = 0; j < cols; j += kBlockCols) body(j, std::min(kBlockCols, cols - j));
}

Job job_over_rows(ConstView X, ConstView Y) {
  return {ceil_div(X.rows, kBlockRows), double(X.rows) * Y.rows * (3 * X.cols + 30)};
}

}  // namespace

Rbf::Rbf(std::vector<double> lengthscale, double variance)
    : lengthscale_(std::move(lengthscale)), variance_(variance) {}

std::vector<double> Rbf::inverse_lengthscales(Index dimensions) const {
  const Index given = lengthscale_.size();
  if (given != 1 && given != dimensions) {
    throw std::invalid_argument(
        message("lengthscale has %td entries, but the inputs have %td columns", given, dimensions));
  }
  std::vector<double> inverse(dimensions);
  for (Index q = 0; q < dimensions; ++q) inverse[q] = 1 / lengthscale_[given == 1 ? 0 : q];
  return inverse;
}

void Rbf::add_from_logs(const double* dlogs, Index dimensions, double* dparameters) const {
  for (Index q = 0; q < dimensions; ++q) {
    const Index i = lengthscale_.size() == 1 ? 0 : q;
    dparameters[i] += dlogs[q] / lengthscale_[i];
  }
  dparameters[lengthscale_.size()] += dlogs[dimensions] / variance_;
}

void Rbf::matrix(ConstView X, ConstView Y, View K) const {
  require_shape("Y", Y, Y.rows, X.cols);
  require_shape("K", K, X.rows, Y.rows);
  const auto inverse = inverse_lengthscales(X.cols);
  Matrix Yt(Y.cols, Y.rows);
  transpose(Y, Yt);
  parallel_for(job_over_rows(X, Y), [&](Index task, int) {
    const Index i = task * kBlockRows, height = std::min(kBlockRows, X.rows - i);
    for_column_blocks(Y.rows, [&](Index j, Index width) {
      const RbfBlock block{inverse.data(), variance_, X.row_range(i, height),
                           Yt.col_range(j, width)};
      PSICORE_DISPATCH(rbf_block)(block, K.block(i, j, height, width));
    });
  });
}

void Rbf::matrix_vjp(ConstView G, ConstView X, ConstView Y, View dX, View dY,
                     double* dparameters) const {
  const Index Q = X.cols, cols = Y.rows;
  require_shape("Y", Y, cols, Q);
  require_shape("G", G, X.rows, cols);
  require_shape("dX", dX, X.rows, Q);
  require_shape("dY", dY, cols, Q);
  const auto inverse = inverse_lengthscales(Q);
  Matrix Yt(Q, cols);
  transpose(Y, Yt);

  std::vector<double> sums(Q * cols + Q + 1);  // dYᵀ, then the gradient for the logs
  parallel_sum(job_over_rows(X, Y), sums.size(), sums.data(), [&](Index task, int, double* part) {
    const Index i = task * kBlockRows, height = std::min(kBlockRows, X.rows - i);
    double scratch[kBlockCols];
    for_column_blocks(cols, [&](Index j, Index width) {
      const RbfBlock block{inverse.data(), variance_, X.row_range(i, height),
                           Yt.col_range(j, width)};
      PSICORE_DISPATCH(rbf_block_vjp)(block, G.block(i, j, height, width), dX.row_range(i, height),
                                      {part + j, Q, width, cols}, part + Q * cols, scratch);
    });
  });
  for (Index j = 0; j < cols; ++j) {
    for (Index q = 0; q < Q; ++q) dY[j][q] += sums[q * cols + j];
  }
  add_from_logs(&sums[Q * cols], Q, dparameters);
}

}  // namespace psicore
