#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "psi/rbf_arrays.hpp"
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
  RbfMoments(const PerDimension& lengthscale, double variance, ConstView Z, SecondMoment kind,
             Index weightings)
      : lengthscales_(lengthscale, Z.cols),
        variance_parameter_(lengthscale.values.size()),
        variance_(variance),
        kind_(kind),
        arrays_(Z, 1, weightings) {}

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    tile_ = arrays_.tile(mean, var);
    tile_.inverse_lengthscale = lengthscales_.inverse.data();
    tile_.variance = variance_;
    tile_.kind = kind_;
    std::fill_n(psi0, mean.cols, variance_);
    PSICORE_DISPATCH(rbf_load)(tile_, psi1);
  }

  void add_second(ConstView weights, View sums) override {
    PSICORE_DISPATCH(rbf_add_pairs)(tile_, weights, sums);
  }

  void contract(ConstView G, View out) override {
    PSICORE_DISPATCH(rbf_contract_pairs)(tile_, G, out);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const RbfTileGradient g = arrays_.gradient(dmean, dvar);
    PSICORE_DISPATCH(rbf_pairs_vjp)(tile_, weights, cotangents.second, g);
    PSICORE_DISPATCH(rbf_load_vjp)(tile_, cotangents.psi1, g);
    lengthscales_.add_from_logs(g.dlogs, shared.parameters);
    shared.parameters[variance_parameter_] += std::accumulate(
        cotangents.psi0, cotangents.psi0 + dmean.cols, g.dlogs[dmean.rows] / variance_);
    arrays_.add_inducing_gradient(shared.Z);
  }

 private:
  const Lengthscales lengthscales_;
  const Index variance_parameter_;
  const double variance_;
  const SecondMoment kind_;
  RbfArrays arrays_;
  RbfTile tile_{};
};

}  // namespace

std::unique_ptr<Moments> rbf_moments(const PerDimension& lengthscale, double variance, ConstView Z,
                                     SecondMoment kind, Index weightings) {
  for (const double value : lengthscale.values) require_moderate("lengthscale", value);
  require_moderate("variance", variance);
  return std::make_unique<RbfMoments>(lengthscale, variance, Z, kind, weightings);
}

}  // namespace psicore
