#include "psi/moments.hpp"
#include "psi/outer.hpp"

namespace psicore {
namespace {

class Uncentred final : public Moments {
 public:
  Uncentred(std::unique_ptr<Moments> central, Index inducing)
      : central_(std::move(central)), outer_(inducing), dpsi1_(inducing, kTileRows) {}

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    central_->load(mean, var, psi0, psi1);
    psi1_ = psi1;
  }

  void add_second(ConstView weights, View sums) override {
    central_->add_second(weights, sums);
    outer_.add_second(1, psi1_, weights, sums);
  }

  void contract(ConstView G, View out) override {
    central_->contract(G, out);
    outer_.contract(1, psi1_, G, out);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const View dpsi1 = dpsi1_.col_range(0, psi1_.cols);
    copy(cotangents.psi1, dpsi1);
    outer_.pull_back(psi1_, weights, cotangents.second, dpsi1);
    central_->pull_back(weights, {cotangents.psi0, dpsi1, cotangents.second}, dmean, dvar, shared);
  }

 private:
  const std::unique_ptr<Moments> central_;
  const OuterProducts outer_;
  const Matrix dpsi1_;
  ConstView psi1_{};
};

}  // namespace

std::unique_ptr<Moments> uncentred(std::unique_ptr<Moments> central, Index inducing) {
  return std::make_unique<Uncentred>(std::move(central), inducing);
}

}  // namespace psicore
