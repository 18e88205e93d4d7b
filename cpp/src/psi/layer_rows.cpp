// The two stages of a Layer that pass over the rows.
#include <cmath>

#include "psi/layouts.hpp"
#include "psi/tiles.hpp"
#include "psicore/linalg.hpp"

namespace psicore {
namespace {

constexpr Index kOutputChunk = 96;  // columns of Y at a time, so that wide data stays in cache

// A tile with what a layer adds to it.
class LayerTile : public Tile {
 public:
  LayerTile(const Sweep& sweep, const Patterns& patterns, ConstView L, ConstView Y)
      : Tile(sweep),
        patterns_(patterns),
        L_(L),
        Y_(Y),
        W_(L.rows, width),
        weighted_(L.rows, width),
        outputs_(std::min(kOutputChunk, Y.cols), width),
        fitted_(outputs_.rows, width) {}

  // Also gives weight zero to the rows that a pattern lacks, and computes W = L⁻¹ psi1ᵀ.
  void load(Index first_row, Index row_count) {
    Tile::load(first_row, row_count);
    for (Index p = 0; p < patterns_.size(); ++p) {
      const Index column = patterns_.columns(p).front();
      for (Index r = 0; r < count; ++r) weights[p][r] = !std::isnan(Y_[first + r][column]);
    }
    copy(used(psi1), W_);
    solve_lower(Op::plain, L_, W());
  }

  View W() const { return used(W_); }

  // W with each column times the pattern's weight for it
  ConstView weighted_W(Index pattern) const {
    const double* weight = weights[pattern];
    const Index R = W().cols;
    if (std::count(weight, weight + R, 1.0) == R) return W();
    for (Index m = 0; m < W_.rows; ++m) {
      for (Index r = 0; r < R; ++r) weighted_[m][r] = W_[m][r] * weight[r];
    }
    return used(weighted_);
  }

  // Calls body(d, Yt) on chunks of the tile's Yᵀ from column d on, with zero for NaN.
  template <class Body>
  void for_outputs(const Body& body) const {
    for (Index d = 0; d < Y_.cols; d += kOutputChunk) {
      const View Yt = used(outputs_).row_range(0, std::min(kOutputChunk, Y_.cols - d));
      gather(Y_.col_range(d, Yt.rows), Yt);
      for (Index i = 0; i < Yt.rows; ++i) {
        for (Index r = 0; r < Yt.cols; ++r) Yt[i][r] = std::isnan(Yt[i][r]) ? 0 : Yt[i][r];
      }
      body(d, Yt);
    }
  }

  // dY = (psi1 alpha - Y) / noise where Y is observed, for a chunk of columns from d on
  void write_output_gradient(Index d, ConstView alpha, double precision, View dY) const {
    const View fitted = used(fitted_).row_range(0, alpha.cols);
    multiply(Op::transposed, alpha, used(psi1), Write::assign, fitted);
    scatter(fitted, dY.col_range(d, alpha.cols));
    for (Index n = first; n < first + count; ++n) {
      for (Index j = d; j < d + alpha.cols; ++j) {
        const double pull = precision * (dY[n][j] - Y_[n][j]);
        dY[n][j] = std::isnan(Y_[n][j]) ? 0 : pull;
      }
    }
  }

 private:
  const Patterns& patterns_;
  const ConstView L_, Y_;
  Matrix W_, weighted_, outputs_, fitted_;
};

double linear_algebra_cost(const Layer& layer) {
  const double M = layer.inducing().rows;
  return M * (M * (1 + layer.patterns().size()) + layer.patterns().column_count());
}

}  // namespace

void Layer::accumulate(GaussianRows x, ConstView Y, double* total) const {
  const Index M = Z_.rows;
  const Sweep sweep{kernel_, x, Z_, SecondMoment::central, patterns_.size()};
  sweep.check_shapes();
  require_shape("Y", Y, x.mean.rows, patterns_.column_count());

  const auto add_tile = [&](LayerTile& tile, double* partial) {
    const Sums<double> sums(*this, partial);
    const ConstView weights = tile.used(tile.weights);
    tile.add_second(sums.C);
    add_row_products(1, weights, tile.used(tile.psi0), sums.psi0);
    for (Index p = 0; p < patterns_.size(); ++p) {
      sums.rows[p][0] += weights.cols - std::count(weights[p], weights[p] + weights.cols, 0.0);
      add_row_products(1, tile.weighted_W(p), tile.W(), sums.WW.row_range(p * M, M), Part::lower);
    }
    tile.for_outputs([&](Index d, ConstView Yt) {
      add_row_products(1, tile.W(), Yt, sums.WY.col_range(d, Yt.rows));
      for (Index i = 0; i < Yt.rows; ++i) {
        const ConstView y = Yt.row_range(i, 1);
        add_row_products(1, y, y, sums.squares.col_range(d + i, 1));
      }
    });
  };
  sum_over_tiles<LayerTile>(sweep, linear_algebra_cost(*this), sums_size(), total, add_tile,
                            patterns_, ConstView(L_), Y);
}

void Layer::pull_back(const double* flat_cotangents, GaussianRows x, ConstView Y, RowGradient dx,
                      View dY, SharedGradient shared) const {
  const Index M = Z_.rows;
  const Sweep sweep{kernel_, x, Z_, SecondMoment::central, patterns_.size()};
  sweep.check_shapes(dx, shared);
  require_shape("Y", Y, x.mean.rows, patterns_.column_count());
  if (dY.data) require_shape("the gradient of Y", dY, Y.rows, Y.cols);
  const Cotangents<const double> cotangents(*this, flat_cotangents);
  const double precision = cotangents.precision[0][0];

  const auto pull_back_tile = [&](LayerTile& tile, SharedGradient partial) {
    const View dpsi1 = tile.used(tile.dpsi1);
    multiply(Op::transposed, cotangents.psi0, tile.used(tile.weights), Write::assign,
             tile.used(tile.dpsi0));
    fill(dpsi1, 0);
    for (Index p = 0; p < patterns_.size(); ++p) {
      multiply(Op::plain, cotangents.H.row_range(p * M, M), tile.weighted_W(p), Write::add, dpsi1);
    }
    tile.for_outputs([&](Index d, View Yt) {
      const ConstView alpha = cotangents.alpha.col_range(d, Yt.rows);
      for (Index i = 0; i < Yt.rows; ++i) {
        for (Index r = 0; r < Yt.cols; ++r) Yt[i][r] *= precision;
      }
      multiply(Op::plain, alpha, Yt, Write::add, dpsi1);
      if (dY.data) tile.write_output_gradient(d, alpha, precision, dY);
    });
    tile.pull_back(cotangents.C, dx, partial);
  };
  pull_back_tiles<LayerTile>(sweep, linear_algebra_cost(*this), shared, pull_back_tile, patterns_,
                             ConstView(L_), Y);
}

}  // namespace psicore
