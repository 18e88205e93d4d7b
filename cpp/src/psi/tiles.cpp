#include "psi/tiles.hpp"

namespace psicore {
namespace {

// Enough tasks to keep the threads evenly busy, and each short enough for a prompt interrupt.
constexpr Index kTasksWanted = 128;
constexpr double kLongestTask = 5e8;  // multiply-adds

std::unique_ptr<Moments> moments_for(const Sweep& sweep) {
  const Kernel& kernel = sweep.kernel;
  if (sweep.kind == SecondMoment::raw)
    return sweep.x.certain() ? uncentred(point_moments(kernel, sweep.Z), sweep.Z.rows)
                             : kernel.raw_moments(sweep.Z);
  return sweep.x.certain() ? point_moments(kernel, sweep.Z)
                           : kernel.moments(sweep.Z, sweep.weightings);
}

double row_cost(const Sweep& sweep) {
  const double M = sweep.Z.rows, Q = sweep.Z.cols;
  return M * M / 2 * !sweep.x.certain() * (2 * Q + 20 + sweep.weightings) + (M + 20) * (6 * Q + 20);
}

}  // namespace

void Sweep::check_shapes() const {
  if (!x.certain()) require_shape("var", x.var, x.mean.rows, x.mean.cols);
  require_shape("Z", Z, Z.rows, x.mean.cols);
}

void Sweep::check_shapes(RowGradient dx, SharedGradient shared) const {
  check_shapes();
  require_shape("the gradient of mean", dx.mean, x.mean.rows, x.mean.cols);
  if (!x.certain()) require_shape("the gradient of var", dx.var, x.mean.rows, x.mean.cols);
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
      moments_(moments_for(sweep)) {}

void Tile::load(Index first_row, Index row_count) {
  first = first_row;
  count = row_count;
  gather(x_.mean, mean_);
  if (!x_.certain()) gather(x_.var, var_);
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
  if (!x_.certain()) scatter(dvar_, dx.var);
}

void Tile::gather(ConstView rows, View array) const {
  transpose(rows.row_range(first, count), array);
  fill(array.col_range(count, used(array).cols - count), 0);
}

void Tile::scatter(ConstView array, View rows) const {
  transpose(array.col_range(0, count), rows.row_range(first, count));
}

}  // namespace psicore
