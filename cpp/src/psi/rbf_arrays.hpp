// Owns the arrays that rbf_tile.hpp works on.
#pragma once

#include <optional>

#include "psi/rbf_tile.hpp"

namespace psicore {

// An RBF's lengthscales for every dimension: an inactive one is infinitely long.
struct Lengthscales {
  std::vector<PerDimension::Entry> active;
  std::vector<double> inverse;

  Lengthscales(const PerDimension& given, Index dimensions)
      : active(given.entries("lengthscale", dimensions)), inverse(dimensions) {
    for (const auto& entry : active) inverse[entry.dimension] = 1 / entry.value;
  }

  void add_from_logs(const double* dlogs, double* dparameters) const {
    for (const auto& entry : active)
      dparameters[entry.parameter] += dlogs[entry.dimension] / entry.value;
  }
};

class RbfArrays {
 public:
  // With two copies, the points are Z twice over, and the pairs are those across the copies.
  RbfArrays(ConstView Z, Index copies, Index weightings)
      : Q_(Z.cols), M_(copies * Z.rows), P_(weightings), split_(M_ - Z.rows) {
    for (Index first = 0; first < M_; first += Z.rows) transpose(Z, Zt_.col_range(first, Z.rows));
  }

  RbfTile tile(ConstView mean, ConstView var) const {
    const auto used = [&](View array) { return array.col_range(0, mean.cols); };
    return {.Zt = Zt_.col_range(0, M_),
            .split = split_,
            .mean = mean,
            .var = var,
            .points = points_.get(),
            .a2 = used(a2_),
            .b = used(b_),
            .c = used(c_),
            .squares = squares_,
            .entries = used(entries_),
            .weighted = used(weighted_)};
  }

  // With its sums at zero
  RbfTileGradient gradient(View dmean, View dvar) {
    if (!reverse_) reverse_.emplace(Q_, M_);
    const Reverse& own = *reverse_;
    for (const View sums : {View(own.da), View(own.dZt), View(own.dlogs)}) fill(sums, 0);
    return {own.da.col_range(0, dmean.cols),
            dmean,
            dvar,
            own.dZt,
            own.dlogs[0],
            own.dsquares,
            own.lanes};
  }

  void add_inducing_gradient(View dZ) const {
    for (Index m = 0; m < M_; ++m) {
      for (Index q = 0; q < Q_; ++q) dZ[m < split_ ? m : m - split_][q] += reverse_->dZt[q][m];
    }
  }

 private:
  struct Reverse {
    Index Q, M;
    Matrix da{Q, kTileRows}, dZt{Q, M}, dlogs{1, Q + 1}, dsquares{Q, kStripLength},
        lanes{M, kTileMultiple};

    Reverse(Index q, Index m) : Q(q), M(m) {}
  };

  const Index Q_, M_, P_, split_;
  const std::unique_ptr<RbfPoint[]> points_{new RbfPoint[M_]};
  const Matrix Zt_{Q_, M_}, a2_{Q_, kTileRows}, b_{Q_, kTileRows}, c_{Q_, kTileRows};
  const Matrix squares_{Q_, kStripLength}, entries_{kStripLength, kTileRows},
      weighted_{P_, kTileRows};
  std::optional<Reverse> reverse_;
};

}  // namespace psicore
