#pragma once

#include <vector>

#include "psicore/kernel.hpp"

namespace psicore {

// k(x, y) = variance exp(-½ Σq ((x[q] - y[q]) / lengthscale[q])²)
//
// There is one lengthscale for each dimension, or one for all. The parameters are the
// lengthscales and then the variance, all positive.
class Rbf final : public Kernel {
 public:
  Rbf(std::vector<double> lengthscale, double variance);

  Index parameter_count() const override { return Index(lengthscale_.size()) + 1; }
  void matrix(ConstView X, ConstView Y, View K) const override;
  void matrix_vjp(ConstView G, ConstView X, ConstView Y, View dX, View dY,
                  double* dparameters) const override;
  std::unique_ptr<Moments> moments(ConstView Z, SecondMoment kind, Index weightings) const override;

  double variance() const { return variance_; }

  // 1 / lengthscale for each of the dimensions
  std::vector<double> inverse_lengthscales(Index dimensions) const;

  // Adds to dparameters, given the gradient for the log of each dimension's lengthscale and then
  // for the log of the variance.
  void add_from_logs(const double* dlogs, Index dimensions, double* dparameters) const;

 private:
  std::vector<double> lengthscale_;
  double variance_;
};

}  // namespace psicore
