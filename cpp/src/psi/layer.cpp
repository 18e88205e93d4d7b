#include "psicore/layer.hpp"

#include "psi/layouts.hpp"
#include "psicore/errors.hpp"
#include "psicore/kernels.hpp"
#include "psicore/runtime.hpp"
#include "runtime/message.hpp"

namespace psicore {
namespace {

// Checked before anything of size M x M is touched.
Index affordable_size(ConstView Z, const Patterns& patterns) {
  const double M = Z.rows, sums = M * (3 * M * patterns.size() + patterns.column_count());
  require_memory((2 + max_threads()) * sums + 6 * M * M,
                 "the sums over these inducing inputs and patterns of missing values");
  return Z.rows;
}

}  // namespace

Layer::Layer(const Kernel& kernel, ConstView Z, const Patterns& patterns, double jitter)
    : kernel_(kernel),
      patterns_(patterns),
      jitter_(jitter),
      Z_(affordable_size(Z, patterns), Z.cols),
      L_(Z.rows, Z.rows) {
  copy(Z, Z_);
  kernel_matrix(kernel, Pairs(Z_), L_, Part::lower);
  double trace = 0;
  for (Index m = 0; m < Z.rows; ++m) trace += L_[m][m];
  for (Index m = 0; m < Z.rows; ++m) L_[m][m] += jitter * (trace / Z.rows);
  if (const Index pivot = cholesky(L_, L_)) {
    throw NotPositiveDefinite(
        message("the kernel matrix of Z is not positive definite: row %td of Z adds nothing to the "
                "rows before it; raise jitter",
                pivot - 1));
  }
}

Index Layer::sums_size() const { return Sums<double>(*this, nullptr).size; }

Index Layer::cotangents_size() const { return Cotangents<double>(*this, nullptr).size; }

ConstView Layer::mean_weights(const double* cotangents) const {
  return Cotangents<const double>(*this, cotangents).alpha;
}

ConstView Layer::precision_factors(const double* cotangents) const {
  return Cotangents<const double>(*this, cotangents).factors;
}

}  // namespace psicore
