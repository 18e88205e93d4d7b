// Psi statistics: expectations of kernel matrices under x[n] ~ N(mean[n], diag var[n]).
#pragma once

#include "psicore/kernel.hpp"

namespace psicore {

// Both N x Q. With no `var` the rows are certain: any kernel will do, and var gets no gradient.
struct GaussianRows {
  ConstView mean, var = {};

  bool certain() const { return var.data == nullptr; }
};

// Both N x Q. Routines overwrite them.
struct RowGradient {
  View mean, var;
};

// psi0[n] = E k(x[n], x[n]), psi1[n][m] = E k(x[n], Z[m]), psi2 = Σn E k(Z, x[n]) k(x[n], Z)
void psi_statistics(const Kernel& kernel, GaussianRows x, ConstView Z, double* psi0, View psi1,
                    View psi2);

// The gradient of Σ dpsi0 psi0 + Σ dpsi1 psi1 + Σ dpsi2 psi2. dpsi2 need not be symmetric.
void psi_statistics_vjp(const double* dpsi0, ConstView dpsi1, ConstView dpsi2, const Kernel& kernel,
                        GaussianRows x, ConstView Z, RowGradient dx, SharedGradient shared);

// psi0 and psi1, and forms[n][p] = Σ G[p] ∘ Cov k(Z, x[n]) for P symmetric matrices, stacked as
// P M x M. Predictions at uncertain inputs are made of these.
void row_moments(const Kernel& kernel, GaussianRows x, ConstView Z, ConstView G, double* psi0,
                 View psi1, View forms);

// Its VJP for the rows
void row_moments_vjp(const double* dpsi0, ConstView dpsi1, ConstView dforms, const Kernel& kernel,
                     GaussianRows x, ConstView Z, ConstView G, RowGradient dx);

// Returns KL(Πn N(mean[n], diag var[n]) || N(0, I)), and subtracts its gradient from dx.
double subtract_standard_kl(GaussianRows x, RowGradient dx);

}  // namespace psicore
