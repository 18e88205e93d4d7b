// The covariance functions, and the operations on any Kernel. docs/kernels.md has the formulas.
// A kernel's parameters are those of its factory, in order, and must be positive.
#pragma once

#include "psicore/batched.hpp"
#include "psicore/kernel.hpp"
#include "psicore/linalg.hpp"

namespace psicore {

using KernelPtr = std::shared_ptr<const Kernel>;

// A parameter with one value for all the active dimensions, or one for each.
struct PerDimension {
  std::vector<double> values;
  std::vector<Index> active = {};  // empty for all

  struct Entry {
    Index dimension, parameter;
    double value;
  };

  // One for each active dimension. Throws std::invalid_argument if the sizes do not fit.
  std::vector<Entry> entries(const char* name, Index dimensions) const;
};

// Functions of s = Σq ((x[q] - y[q]) / lengthscale[q])², each 1 at s = 0
struct Profile {
  enum Kind { rbf, matern12, matern32, matern52, rational_quadratic, custom } kind;
  double alpha = 0;  // of rational_quadratic, where it is the parameter after the lengthscales

  // Of a custom profile: itself, and its derivative in s. Many threads call them at once.
  double (*value)(double s) = nullptr;
  double (*slope)(double s) = nullptr;
};

KernelPtr stationary_kernel(PerDimension lengthscale, Profile profile, double variance);
KernelPtr periodic_kernel(PerDimension lengthscale, std::vector<double> period, double variance);
KernelPtr linear_kernel(PerDimension variance);
KernelPtr constant_kernel(double variance);
KernelPtr white_kernel(double variance);
KernelPtr sum_kernel(KernelPtr first, KernelPtr second);
KernelPtr product_kernel(KernelPtr first, KernelPtr second);

// The same kernel, with approximate moments: by the tensor power of a rule for N(0, 1), or with no
// nodes by the 2 Q points ±√Q along each axis.
KernelPtr cubature_kernel(KernelPtr kernel, std::vector<double> nodes, std::vector<double> weights);

// K[i][j] = k(X[i], Y[j]), for float or double K. For one set it is exactly symmetric, and
// Part::lower leaves what is above the diagonal unspecified.
template <class T>
void kernel_matrix(const Kernel& kernel, Pairs pairs, MatrixView<T> K, Part part = Part::all);

// The same for `count` matrices. With no Y.data, each is that of one set.
template <class T>
void kernel_matrices(const Kernel& kernel, Index count, Stack<const double> X,
                     Stack<const double> Y, Stack<T> K);

// Adds the gradients of Σ G ∘ K to dX, dY and dparameters. dX may be dY.
void kernel_matrix_vjp(const Kernel& kernel, ConstView G, Pairs pairs, View dX, View dY,
                       double* dparameters);

// out = K V, without storing K
void kernel_product(const Kernel& kernel, Pairs pairs, ConstView V, View out);

}  // namespace psicore
