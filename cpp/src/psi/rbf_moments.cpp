// Owns the arrays that rbf_tile.hpp works on.
#include <algorithm>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "psi/rbf_tile.hpp"
#include "psicore/rbf.hpp"
#include "runtime/message.hpp"

namespace psicore {
namespace {

// The moments square both parameters, and what underflows would be lost without a trace.
void require_moderate(const char* name, double value) {
  if (value >= 1e-100 && value <= 1e100) return;
  throw std::invalid_argument(
      message("the Psi statistics need a %s between 1e-100 and 1e100, not %g; rescale the data",
              name, value));
}

class RbfMoments final : public Moments {
 public:
  RbfMoments(const Rbf& kernel, ConstView Z, SecondMoment kind, Index weightings)
      : kernel_(kernel),
        inverse_lengthscale_(kernel.inverse_lengthscales(Z.cols)),
        kind_(kind),
        Q_(Z.cols),
        M_(Z.rows),
        P_(weightings) {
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
             .points = points_.get(),
             .a2 = used(a2_),
             .b = used(b_),
             .c = used(c_),
             .squares = squares_,
             .entries = used(entries_),
             .weighted = used(weighted_)};
    std::fill_n(psi0, mean.cols, kernel_.variance());
    PSICORE_DISPATCH(rbf_load)(tile_, psi1);
  }

  void add_second(ConstView weights, View sums) override {
    PSICORE_DISPATCH(rbf_add_pairs)(tile_, weights, sums);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    if (!reverse_) reverse_.emplace(Q_, M_);
    const Index R = dmean.cols;
    const RbfTileGradient g{.da = reverse_->da.col_range(0, R),
                            .dmean = dmean,
                            .dvar = dvar,
                            .dZt = reverse_->dZt,
                            .dlogs = reverse_->dlogs[0],
                            .dsquares = reverse_->dsquares,
                            .lanes = reverse_->lanes};
    for (const View sums : {g.da, g.dZt, View(reverse_->dlogs)}) fill(sums, 0);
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
    Index Q, M;
    Matrix da{Q, kTileRows}, dZt{Q, M}, dlogs{1, Q + 1};
    Matrix dsquares{Q, kStripLength}, lanes{M, kTileMultiple};

    ReverseArrays(Index q, Index m) : Q(q), M(m) {}
  };

  const Rbf& kernel_;
  const std::vector<double> inverse_lengthscale_;
  const SecondMoment kind_;
  const Index Q_, M_, P_;
  const std::unique_ptr<RbfPoint[]> points_{new RbfPoint[M_]};
  Matrix Zt_{Q_, M_}, a2_{Q_, kTileRows}, b_{Q_, kTileRows}, c_{Q_, kTileRows};
  Matrix squares_{Q_, kStripLength}, entries_{kStripLength, kTileRows}, weighted_{P_, kTileRows};
  std::optional<ReverseArrays> reverse_;
  RbfTile tile_{};
};

}  // namespace

std::unique_ptr<Moments> Rbf::moments(ConstView Z, SecondMoment kind, Index weightings) const {
  for (const double lengthscale : lengthscale_) require_moderate("lengthscale", lengthscale);
  require_moderate("variance", variance_);
  return std::make_unique<RbfMoments>(*this, Z, kind, weightings);
}

}  // namespace psicore
