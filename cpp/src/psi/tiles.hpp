// Walks the rows a tile at a time, turned so that vector lanes run across rows.
#pragma once

#include <algorithm>

#include "psi/moments.hpp"
#include "psicore/psi.hpp"
#include "runtime/flush.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {

// What is common to all tiles of a pass over the rows.
struct Sweep {
  const Kernel& kernel;
  GaussianRows x;
  ConstView Z;
  SecondMoment kind;
  Index weightings;

  void check_shapes() const;
  void check_shapes(RowGradient dx, SharedGradient shared) const;
  Index task_rows() const;

  // For `extra` multiply-adds a row beside the kernel's own work.
  Job job(double extra) const;
};

// One thread's tile. Columns past `count` repeat the last row, with weight zero.
class Tile {
 public:
  explicit Tile(const Sweep& sweep);

  // Takes on these rows, all with weight one, and computes psi0 and psi1.
  void load(Index first_row, Index row_count);

  void add_second(View sums) { moments_->add_second(used(weights), sums); }
  void contract(ConstView G, View out) { moments_->contract(G, used(out)); }

  // Takes dpsi0 and dpsi1, which must be zero past `count`, to the tile's rows of dx.
  void pull_back(ConstView dsecond, RowGradient dx, SharedGradient shared);

  // The columns of an array that the tile fills, padding included.
  View used(View array) const { return array.col_range(0, round_up(count, kTileMultiple)); }

  // Turns the tile's rows of `rows` into the columns of `array`, padded with zeros; and back.
  void gather(ConstView rows, View array) const;
  void scatter(ConstView array, View rows) const;

  Index first = 0, count = 0;
  const Index width;
  Matrix weights, psi0, psi1, dpsi0, dpsi1;

 private:
  const GaussianRows x_;
  Matrix mean_, var_, dmean_, dvar_;
  const std::unique_ptr<Moments> moments_;
};

// Calls body(tile, partial) on every tile, loaded, and adds up the partial sums as parallel_sum
// does. TileType is a Tile with whatever further arrays the body needs.
template <class TileType = Tile, class Body, class... Args>
void sum_over_tiles(const Sweep& sweep, double extra_cost, Index size, double* total,
                    const Body& body, const Args&... tile_args) {
  const Job job = sweep.job(extra_cost);
  const Index task_rows = sweep.task_rows();
  PerThread<TileType> tiles(job);
  parallel_sum(job, size, total, [&](Index task, int thread, double* partial) {
    const FlushSubnormals flush;
    TileType& tile = tiles.get(thread, sweep, tile_args...);
    const Index end = std::min(sweep.x.mean.rows, (task + 1) * task_rows);
    for (Index first = task * task_rows; first < end; first += kTileRows) {
      tile.load(first, std::min(kTileRows, end - first));
      body(tile, partial);
    }
  });
}

// The same for a reverse pass: body(tile, partial) gets a SharedGradient to add to.
template <class TileType = Tile, class Body, class... Args>
void pull_back_tiles(const Sweep& sweep, double extra_cost, SharedGradient shared, const Body& body,
                     const Args&... tile_args) {
  const Index M = sweep.Z.rows, Q = sweep.Z.cols, parameters = sweep.kernel.parameter_count();
  std::vector<double> total(M * Q + parameters);
  const auto flat_body = [&](TileType& tile, double* partial) {
    body(tile, SharedGradient{{partial, M, Q, Q}, partial + M * Q});
  };
  sum_over_tiles<TileType>(sweep, extra_cost, total.size(), total.data(), flat_body, tile_args...);
  for (Index m = 0; m < M; ++m) {
    for (Index q = 0; q < Q; ++q) shared.Z[m][q] += total[m * Q + q];
  }
  for (Index i = 0; i < parameters; ++i) shared.parameters[i] += total[M * Q + i];
}

}  // namespace psicore
