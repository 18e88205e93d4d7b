// Owns the arrays that rbf_tile.hpp works on.
#include <algorithm>
#include <numeric>
#include <optional>

#include "psi/rbf_tile.hpp"
#include "psicore/rbf.hpp"

namespace psicore {
namespace {

class RbfMoments final : public Moments {
 public:
  RbfMoments(const Rbf& kernel, ConstView Z, SecondMoment kind, Index width, Index weightings)
      : kernel_(kernel),
        inverse_lengthscale_(kernel.inverse_lengthscales(Z.cols)),
        kind_(kind),
        Q_(Z.cols),
        M_(Z.rows),
        P_(weightings),
        R_(width) {
    transpose(Z, Zt_);
  }

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    const auto used = [&](View array) { return array.col_range(0, mean.cols); };
    tile_ = {.inverse_lengthscale = inverse_lengthscale_.data(),
             .variance = kernel_.variance(),
             .kind = kind_,
             .Zt = Zt_,
             .mean = mean,
             .var = var,
             .psi1 = psi1,
             .u2 = used(u2_),
             .a2 = used(a2_),
             .b = used(b_),
             .c = used(c_),
             .squares = squares_,
             .entries = used(entries_),
             .weighted = used(weighted_)};
    std::fill_n(psi0, mean.cols, kernel_.variance());
    PSICORE_DISPATCH(rbf_load)(tile_);
  }

  void add_second(ConstView weights, View sums) override {
    PSICORE_DISPATCH(rbf_add_pairs)(tile_, weights, sums);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    if (!reverse_) reverse_.emplace(Q_, M_, P_, R_);
    const Index R = dmean.cols;
    const RbfTileGradient g{.dlog_psi1 = reverse_->dlog_psi1.col_range(0, R),
                            .du = reverse_->du.col_range(0, R),
                            .da = reverse_->da.col_range(0, R),
                            .dmean = dmean,
                            .dvar = dvar,
                            .dZt = reverse_->dZt,
                            .dlogs = reverse_->dlogs[0],
                            .strip_cotangent = reverse_->strip_cotangent,
                            .row_cotangent = reverse_->row_cotangent.col_range(0, R),
                            .dsquares = reverse_->dsquares,
                            .lanes = reverse_->lanes};
    for (const View sums : {g.dlog_psi1, g.du, g.da, g.dZt, View(reverse_->dlogs)}) fill(sums, 0);
    PSICORE_DISPATCH(rbf_pairs_vjp)(tile_, weights, cotangents.second, g);
    PSICORE_DISPATCH(rbf_load_vjp)(tile_, cotangents.psi1, g);

    g.dlogs[Q_] += kernel_.variance() * std::accumulate(cotangents.psi0, cotangents.psi0 + R, 0.0);
    kernel_.add_from_logs(g.dlogs, Q_, shared.parameters);
    for (Index m = 0; m < M_; ++m) {
      for (Index q = 0; q < Q_; ++q) shared.Z[m][q] += g.dZt[q][m];
    }
  }

 private:
  struct ReverseArrays {
    Index Q, M, P, R;
    Matrix dlog_psi1{M, R}, du{M, R}, da{Q, R}, dZt{Q, M}, dlogs{1, Q + 1};
    Matrix strip_cotangent{P, kStripLength}, row_cotangent{kStripLength, R};
    Matrix dsquares{Q, kStripLength}, lanes{M, kTileMultiple};

    ReverseArrays(Index q, Index m, Index p, Index r) : Q(q), M(m), P(p), R(r) {}
  };

  const Rbf& kernel_;
  const std::vector<double> inverse_lengthscale_;
  const SecondMoment kind_;
  const Index Q_, M_, P_, R_;
  Matrix Zt_{Q_, M_}, u2_{M_, R_}, a2_{Q_, R_}, b_{Q_, R_}, c_{Q_, R_};
  Matrix squares_{Q_, kStripLength}, entries_{kStripLength, R_}, weighted_{P_, R_};
  std::optional<ReverseArrays> reverse_;
  RbfTile tile_{};
};

}  // namespace

std::unique_ptr<Moments> Rbf::moments(ConstView Z, SecondMoment kind, Index width,
                                      Index weightings) const {
  return std::make_unique<RbfMoments>(*this, Z, kind, width, weightings);
}

}  // namespace psicore
