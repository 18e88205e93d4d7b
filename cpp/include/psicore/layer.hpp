// The collapsed variational bound on log p(Y | X), averaged over Gaussian rows of X (Titsias &
// Lawrence 2010), in three stages. docs/bound.md derives it.
//
//   accumulate  blocks of rows         -> sums whose size does not depend on N
//   collapse    the sums of all blocks -> the value and the sums' cotangents
//   pull_back   the cotangents         -> the gradient for each block
//
// Any KL term for X is the caller's.
#pragma once

#include "psicore/patterns.hpp"
#include "psicore/psi.hpp"

namespace psicore {

struct Collapsed {
  double value, dnoise;
};

// A sparse GP from X to Y, at fixed kernel and inducing inputs.
class Layer {
 public:
  // Factors Kuu + jitter mean(diag Kuu) I, or throws NotPositiveDefinite. The kernel and the
  // patterns, which must be those of all blocks together, have to outlive the layer.
  Layer(const Kernel& kernel, ConstView Z, const Patterns& patterns, double jitter);

  // Sums and cotangents are flat arrays of these sizes, and can be sent anywhere.
  Index sums_size() const;
  Index cotangents_size() const;

  // Adds a block's share to `sums`. NaN in Y is missing.
  void accumulate(GaussianRows x, ConstView Y, double* sums) const;

  // Writes `cotangents`, and adds the gradient that passes through Kuu to `shared`.
  Collapsed collapse(const double* sums, double noise, double* cotangents,
                     SharedGradient shared) const;

  // Writes the block's dx, and its dY unless dY.data is null. Adds to `shared`.
  void pull_back(const double* cotangents, GaussianRows x, ConstView Y, RowGradient dx, View dY,
                 SharedGradient shared) const;

  // The M x D weights of the posterior mean: E f(x) = k(x, Z) weights.
  ConstView mean_weights(const double* cotangents) const;

  // L, where L Lᵀ = Kuu; and for each pattern the F with Cov f(x) = k(x, x) - |w|² + |F⁻¹ w|²,
  // where w = L⁻¹ k(Z, x), stacked as P M x M.
  ConstView inducing_factor() const { return L_; }
  ConstView precision_factors(const double* cotangents) const;

  const Kernel& kernel() const { return kernel_; }
  ConstView inducing() const { return Z_; }
  const Patterns& patterns() const { return patterns_; }

 private:
  const Kernel& kernel_;
  const Patterns& patterns_;
  const double jitter_;
  Matrix Z_, L_;
};

}  // namespace psicore
