// The outer products a[:, r] a[:, r]ᵀ of an M x R tile, as a second moment (see Moments).
#pragma once

#include "psicore/kernel.hpp"
#include "psicore/linalg.hpp"

namespace psicore {

class OuterProducts {
 public:
  explicit OuterProducts(Index inducing) : M_(inducing), scratch_(M_, kTileRows) {}

  void add_second(double scale, ConstView a, ConstView weights, View sums) const {
    for (Index p = 0; p < weights.rows; ++p) {
      add_row_products(scale, weighted(1, a, weights[p]), a, sums.row_range(p * M_, M_),
                       Part::lower);
    }
  }

  void contract(double scale, ConstView a, ConstView G, View out) const {
    const View Ga = scratch_.col_range(0, a.cols);
    for (Index p = 0; p < out.rows; ++p) {
      multiply(Op::plain, G.row_range(p * M_, M_), a, Write::assign, Ga);
      for (Index m = 0; m < M_; ++m) {
        for (Index r = 0; r < a.cols; ++r) out[p][r] += scale * a[m][r] * Ga[m][r];
      }
    }
  }

  // Adds to da.
  void pull_back(ConstView a, ConstView weights, ConstView G, View da) const {
    for (Index p = 0; p < weights.rows; ++p) {
      multiply(Op::plain, G.row_range(p * M_, M_), weighted(2, a, weights[p]), Write::add, da);
    }
  }

 private:
  ConstView weighted(double scale, ConstView a, const double* weight) const {
    const View result = scratch_.col_range(0, a.cols);
    assign(result, [&](Index m, Index r) { return scale * weight[r] * a[m][r]; });
    return result;
  }

  const Index M_;
  const Matrix scratch_;
};

}  // namespace psicore
