// The covariance of two RBF kernels has the form in rbf_tile.hpp, so its pairs go through the same
// loops. With t = w var for each kernel, S = 1 + t₀ + t₁ and d = mean - Z[m]:
//
//   δ[m, j] = u₀[m] + u₁[j] - Σ a (Z[m] - Z[j])²,   a = w₀ w₁ var / (2 S)
//   u[m]    = ¼ Σ log1p(t₀ t₁ / S) + Σ a d² / (1 + t)
#include <algorithm>
#include <cmath>
#include <numbers>

#include "psi/rbf_arrays.hpp"

namespace psicore {
namespace {

class RbfCross final : public Cross {
 public:
  RbfCross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings)
      : terms_{a, b},
        scales_{{*a.term.scales, Z.cols}, {*b.term.scales, Z.cols}},
        Z_(Z),
        M_(Z.rows),
        arrays_(Z, 2, weightings),
        one_way_(weightings * M_, M_) {}

  void load(ConstView mean, ConstView var) override {
    tile_ = arrays_.tile(mean, var);
    const Index R = mean.cols;
    PerRow u_at_mean = {};
    for (Index q = 0; q < Z_.cols; ++q) {
      for (Index r = 0; r < R; ++r) {
        const Spread s = spread(q, r);
        tile_.a2[q][r] = -std::numbers::log2e * s.a;
        for (const int side : {0, 1}) curvature(side)[q][r] = s.a / (1 + s.t[side]);
        u_at_mean[r] += std::log1p(s.t[0] * (s.t[1] / s.S)) / 4;
      }
    }
    for_points([&](int side, Index m, RbfPoint& point) {
      std::copy_n(terms_[side].psi1[m], R, point.psi1);
      std::copy_n(u_at_mean, R, point.u2);
      for (Index q = 0; q < Z_.cols; ++q) {
        const double z = Z_[m][q], *b = curvature(side)[q], *x = mean[q];
        for (Index r = 0; r < R; ++r) point.u2[r] += b[r] * (x[r] - z) * (x[r] - z);
      }
      // psi1 ≤ variance e^-u, so the clamp changes only entries below e^-170.
      for (Index r = 0; r < R; ++r)
        point.u2[r] = std::min(std::numbers::log2e * point.u2[r], 500.0);
    });
  }

  void add_second(ConstView weights, View sums) override {
    fill(one_way_, 0);
    PSICORE_DISPATCH(rbf_add_pairs)(tile_, weights, one_way_);
    assign(sums, [&](Index i, Index j) {
      return sums[i][j] + one_way_[i][j] + one_way_[i - i % M_ + j][i % M_];
    });
  }

  void contract(ConstView G, View out) override {
    PSICORE_DISPATCH(rbf_contract_pairs)(tile_, G, out);
  }

  void pull_back(ConstView weights, ConstView G, View dmean, View dvar,
                 SharedGradient shared) override {
    const Index Q = Z_.cols, R = dmean.cols;
    const RbfTileGradient g = arrays_.gradient(dmean, dvar);
    PSICORE_DISPATCH(rbf_pairs_vjp)(tile_, weights, G, g);
    arrays_.add_inducing_gradient(shared.Z);

    const Matrix db(2 * Q, R), dlogs(2, Q);
    PerRow total_du = {};
    for_points([&](int side, Index m, const RbfPoint& point) {
      for (Index r = 0; r < R; ++r) {
        total_du[r] += point.du[r];
        if (point.psi1[r] > 0) terms_[side].dpsi1[m][r] += point.dlog_psi1[r] / point.psi1[r];
      }
      for (Index q = 0; q < Q; ++q) {
        const double z = Z_[m][q], *b = curvature(side)[q], *x = tile_.mean[q];
        double *own_db = db[side * Q + q], *dx = dmean[q], dz = 0;
        for (Index r = 0; r < R; ++r) {
          const double pull = point.du[r] * (x[r] - z);
          own_db[r] += pull * (x[r] - z);
          dx[r] += 2 * pull * b[r];
          dz -= 2 * pull * b[r];
        }
        shared.Z[m][q] += dz;
      }
    });
    for (Index q = 0; q < Q; ++q) {
      for (Index r = 0; r < R; ++r) {
        const Spread s = spread(q, r);
        const double da = db[q][r] / (1 + s.t[0]) + db[Q + q][r] / (1 + s.t[1]) - g.da[q][r];
        dvar[q][r] += da * s.w[0] * s.w[1] / (2 * s.S);
        for (const int side : {0, 1}) {
          const double via_own =
              total_du[r] * s.t[1 - side] / (4 * s.S) - db[side * Q + q][r] * curvature(side)[q][r];
          const double dt = via_own / (1 + s.t[side]) - da * s.a / s.S;
          dvar[q][r] += s.w[side] * dt;
          dlogs[side][q] -= 2 * (da * s.a + s.t[side] * dt);
        }
      }
    }
    for (const int side : {0, 1})
      scales_[side].add_from_logs(dlogs[side], shared.parameters + terms_[side].term.offset);
  }

 private:
  struct Spread {
    double w[2], t[2], S, a;
  };

  Spread spread(Index q, Index r) const {
    const double w0 = scales_[0].inverse[q] * scales_[0].inverse[q],
                 w1 = scales_[1].inverse[q] * scales_[1].inverse[q];
    const double t0 = w0 * tile_.var[q][r], t1 = w1 * tile_.var[q][r], S = 1 + t0 + t1;
    return {{w0, w1}, {t0, t1}, S, w0 * (t1 / S) / 2};
  }

  View curvature(int side) const { return side == 0 ? tile_.b : tile_.c; }  // a / (1 + t)

  template <class Body>
  void for_points(const Body& body) const {
    for (const int side : {0, 1}) {
      for (Index m = 0; m < M_; ++m) body(side, m, tile_.points[side * M_ + m]);
    }
  }

  const LoadedTerm terms_[2];
  const Lengthscales scales_[2];
  const ConstView Z_;
  const Index M_;
  RbfArrays arrays_;
  const Matrix one_way_;
  RbfTile tile_{};
};

}  // namespace

std::unique_ptr<Cross> rbf_rbf_cross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings) {
  return std::make_unique<RbfCross>(a, b, Z, weightings);
}

}  // namespace psicore
