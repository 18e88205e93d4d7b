#include "psi/tiles.hpp"

namespace psicore {
namespace {

// Enough tasks to keep the threads evenly busy, and each short enough for a prompt interrupt.
constexpr Index kTasksWanted = 128;
constexpr double kLongestTask = 5e8;  // multiply-adds

double row_cost(const Sweep& sweep) {
  const double M = sweep.Z.rows, Q = sweep.Z.cols;
  return M * M / 2 * (2 * Q + 20 + sweep.weightings) + (M + 20) * (6 * Q + 20);
}

}  // namespace

void Sweep::check_shapes() const {
  require_shape("var", x.var, x.mean.rows, x.mean.cols);
  require_shape("Z", Z, Z.rows, x.mean.cols);
}

void Sweep::check_shapes(RowGradient dx, SharedGradient shared) const {
  check_shapes();
  require_shape("the gradient of mean", dx.mean, x.mean.rows, x.mean.cols);
  require_shape("the gradient of var", dx.var, x.mean.rows, x.mean.cols);
  require_shape("the gradient of Z", shared.Z, Z.rows, Z.cols);
}

Index Sweep::task_rows() const {
  const Index tiles = ceil_div(x.mean.rows, kTileRows);
  const Index affordable = Index(kLongestTask / (row_cost(*this) * kTileRows));
  return kTileRows * std::max(Index{1}, std::min(tiles / kTasksWanted, affordable));
}

Job Sweep::job(double extra) const {
  return {ceil_div(x.mean.rows, task_rows()), x.mean.rows * (row_cost(*this) + extra)};
}

Tile::Tile(const Sweep& sweep)
    : width(std::min(kTileRows, round_up(sweep.x.mean.rows, kTileMultiple))),
      weights(sweep.weightings, width),
      psi0(1, width),
      psi1(sweep.Z.rows, width),
      dpsi0(1, width),
      dpsi1(sweep.Z.rows, width),
      x_(sweep.x),
      mean_(sweep.Z.cols, width),
      var_(sweep.Z.cols, width),
      dmean_(sweep.Z.cols, width),
      dvar_(sweep.Z.cols, width),
      moments_(sweep.kernel.moments(sweep.Z, sweep.kind, sweep.weightings)) {}

void Tile::load(Index first_row, Index row_count) {
  first = first_row;
  count = row_count;
  gather(x_.mean, mean_);
  gather(x_.var, var_);
  for (const View array : {used(mean_), used(var_)}) {
    for (Index q = 0; q < array.rows; ++q) {
      std::fill(array[q] + count, array[q] + array.cols, array[q][count - 1]);
    }
  }
  fill(weights.col_range(0, count), 1);
  fill(weights.col_range(count, width - count), 0);
  moments_->load(used(mean_), used(var_), psi0[0], used(psi1));
}

void Tile::pull_back(ConstView dsecond, RowGradient dx, SharedGradient shared) {
  moments_->pull_back(used(weights), {dpsi0[0], used(dpsi1), dsecond}, used(dmean_), used(dvar_),
                      shared);
  scatter(dmean_, dx.mean);
  scatter(dvar_, dx.var);
}

void Tile::gather(ConstView rows, View array) const {
  transpose(rows.row_range(first, count), array);
  fill(array.col_range(count, used(array).cols - count), 0);
}

void Tile::scatter(ConstView array, View rows) const {
  transpose(array.col_range(0, count), rows.row_range(first, count));
}

}  // namespace psicore
