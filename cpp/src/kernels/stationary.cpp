// Kernels that depend on differences only.
#include <algorithm>
#include <optional>

#include "kernels/distances.hpp"
#include "psi/moments.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

// With fewer dimensions or rows, the expansion saves less than its setting up costs.
constexpr Index kLeastDimensions = 3, kLeastRows = 8;

class DistanceAssembly final : public Assembly {
 public:
  DistanceAssembly(const DistanceBlock& kernel, std::vector<Axis> axes, Pairs pairs)
      : axes_(std::move(axes)),
        whole_(kernel),
        X_(active(pairs.X, picked_)),
        Yt_(axes_.size(), pairs.Y.rows + kLine, Uninitialised{}) {
    const Index m = pairs.Y.rows;
    if (m == 0) return;
    std::optional<Matrix> picked;
    transpose(pairs.same ? X_ : active(pairs.Y, picked), Yt_);
    for (Index q = 0; q < Yt_.rows; ++q) std::fill_n(Yt_[q] + m, kLine, Yt_[q][m - 1]);
    whole_.axes = axes_.data();
    if (!kernel.periodic && X_.cols >= kLeastDimensions && X_.rows >= kLeastRows) expand();
  }

  void block(Index i, Index j, View K) const override {
    PSICORE_DISPATCH(distance_block)(part(i, j, K), K);
  }

  void block_vjp(Index i, Index j, ConstView G, BlockGradient gradient) const override {
    PSICORE_DISPATCH(distance_block_vjp)(part(i, j, G), G, gradient);
  }

 private:
  // The active columns: the points themselves, or a copy in `storage`
  ConstView active(ConstView points, std::optional<Matrix>& storage) const {
    const Index Q = axes_.size();
    bool leading = true;
    for (Index q = 0; q < Q; ++q) leading &= axes_[q].dimension == q;
    if (leading) return points.col_range(0, Q);
    assign(storage.emplace(points.rows, Q, Uninitialised{}),
           [&](Index i, Index q) { return points[i][axes_[q].dimension]; });
    return *storage;
  }

  void expand() {
    const Index Q = X_.cols;
    const View U = U_.emplace(X_.rows, Q + 1, Uninitialised{}),
               Vt = Vt_.emplace(Q + 1, Yt_.cols, Uninitialised{});
    const Matrix scratch(3, Q, Uninitialised{});
    if (!PSICORE_DISPATCH(expand_points)(axes_.data(), X_, Yt_, U, Vt, scratch)) U_.reset();
  }

  DistanceBlock part(Index i, Index j, ConstView shape) const {
    DistanceBlock block = whole_;
    block.X = X_.row_range(i, shape.rows);
    block.Yt = Yt_.col_range(j, shape.cols);
    if (U_) block.U = U_->row_range(i, shape.rows), block.Vt = Vt_->col_range(j, shape.cols);
    return block;
  }

  const std::vector<Axis> axes_;
  DistanceBlock whole_;
  std::optional<Matrix> picked_;
  const ConstView X_;
  const Matrix Yt_;
  std::optional<Matrix> U_, Vt_;
};

class Stationary final : public Kernel {
 public:
  Stationary(PerDimension lengthscale, std::vector<double> period, Profile profile, double variance)
      : lengthscale_(std::move(lengthscale)),
        period_{std::move(period), lengthscale_.active},
        profile_(profile),
        variance_(variance) {}

  Index parameter_count() const override {
    return lengthscale_.values.size() + period_.values.size() +
           (profile_.kind == Profile::rational_quadratic) + 1;
  }

  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    const DistanceBlock kernel{
        profile_, variance_, parameter_count() - 1, nullptr, periodic(), {}, {}, {}, {}};
    return std::make_unique<DistanceAssembly>(kernel, axes(pairs.X.cols), pairs);
  }

  void diag(ConstView X, double* out) const override {
    axes(X.cols);  // checks the sizes
    std::fill_n(out, X.rows, variance_);
  }

  void diag_vjp(const double* G, ConstView X, View, double* dparameters) const override {
    for (Index i = 0; i < X.rows; ++i) dparameters[parameter_count() - 1] += G[i];
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index weightings) const override {
    return is_rbf() ? rbf_moments(lengthscale_, variance_, Z, SecondMoment::central, weightings)
                    : Kernel::moments(Z, weightings);
  }

  std::unique_ptr<Moments> raw_moments(ConstView Z) const override {
    return is_rbf() ? rbf_moments(lengthscale_, variance_, Z, SecondMoment::raw, 1)
                    : Kernel::raw_moments(Z);
  }

  void list_terms(Index offset, std::vector<Term>& terms) const override {
    terms.push_back({this, offset, is_rbf() ? Term::rbf : Term::other, &lengthscale_});
  }

 private:
  bool periodic() const { return !period_.values.empty(); }
  bool is_rbf() const { return profile_.kind == Profile::rbf && !periodic(); }

  std::vector<Axis> axes(Index dimensions) const {
    const auto scales = lengthscale_.entries("lengthscale", dimensions);
    const auto periods = periodic() ? period_.entries("period", dimensions) : scales;
    std::vector<Axis> result(scales.size());
    for (std::size_t q = 0; q < scales.size(); ++q) {
      result[q] = {scales[q].dimension, scales[q].parameter,
                   Index(lengthscale_.values.size()) + periods[q].parameter, 1 / scales[q].value,
                   periods[q].value};
    }
    return result;
  }

  const PerDimension lengthscale_, period_;
  const Profile profile_;
  const double variance_;
};

}  // namespace

KernelPtr stationary_kernel(PerDimension lengthscale, Profile profile, double variance) {
  return std::make_shared<Stationary>(std::move(lengthscale), std::vector<double>(), profile,
                                      variance);
}

KernelPtr periodic_kernel(PerDimension lengthscale, std::vector<double> period, double variance) {
  return std::make_shared<Stationary>(std::move(lengthscale), std::move(period),
                                      Profile{Profile::rbf}, variance);
}

}  // namespace psicore
