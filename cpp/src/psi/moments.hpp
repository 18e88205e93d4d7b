// The Moments that the kernels hand out.
#pragma once

#include "psicore/kernels.hpp"

namespace psicore {

// With k = k(Z, x): Cov[k], which the bound needs, or E[k kᵀ], which is Psi2.
enum class SecondMoment { central, raw };

// A term of a sum of kernels
struct Term {
  const Kernel* kernel;
  Index offset;  // of its parameters among the sum's
  enum Kind { flat, rbf, linear, other } kind;
  const PerDimension* scales = nullptr;  // an RBF's lengthscales, or a linear kernel's variances
};

// Nodes and weights for N(0, 1), as cubature_kernel takes them
struct Rule {
  std::vector<double> nodes, weights;
};

[[noreturn]] void refuse_closed_form();

std::unique_ptr<Moments> rbf_moments(const PerDimension& lengthscale, double variance, ConstView Z,
                                     SecondMoment kind, Index weightings);
std::unique_ptr<Moments> linear_moments(const Kernel& kernel, const PerDimension& variance,
                                        ConstView Z, Index weightings);
std::unique_ptr<Moments> sum_moments(const std::vector<Term>& terms, ConstView Z, Index weightings);
std::unique_ptr<Moments> cubature_moments(const Kernel& kernel, ConstView Z, const Rule& rule);

// The kernel at the means, whatever the variances
std::unique_ptr<Moments> point_moments(const Kernel& kernel, ConstView Z);

// Adds psi1 psi1ᵀ to the second moment.
std::unique_ptr<Moments> uncentred(std::unique_ptr<Moments> central, Index inducing);

// A term of a sum, loaded with a tile
struct LoadedTerm {
  Term term;
  ConstView psi1;
  View dpsi1;
};

// Cov(a, b) + Cov(b, a) for two terms of a sum. The methods are those of Moments, but pull_back
// adds to dmean, dvar and the terms' dpsi1.
class Cross {
 public:
  virtual ~Cross() = default;
  virtual void load(ConstView mean, ConstView var) = 0;
  virtual void add_second(ConstView weights, View sums) = 0;
  virtual void contract(ConstView G, View out) = 0;
  virtual void pull_back(ConstView weights, ConstView G, View dmean, View dvar,
                         SharedGradient shared) = 0;
};

std::unique_ptr<Cross> rbf_rbf_cross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings);

// `a` is an RBF or linear, and `b` is linear.
std::unique_ptr<Cross> linear_cross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings);

}  // namespace psicore
