#include "psicore/exact.hpp"

#include <cmath>
#include <numbers>

#include "psicore/errors.hpp"
#include "psicore/kernels.hpp"
#include "psicore/runtime.hpp"
#include "runtime/message.hpp"

namespace psicore {

double exact_gp(const Kernel& kernel, ConstView X, ConstView Y, const double* noise,
                ExactGradient gradient) {
  const Index N = X.rows, D = Y.cols;
  require_shape("Y", Y, N, D);
  require_shape("the gradient of Y", gradient.Y, N, D);
  require_memory(3.0 * N * N, "exact regression on so many rows");
  const Matrix L(N, N, Uninitialised{}), G(N, N, Uninitialised{});
  kernel_matrix(kernel, X, L, Part::lower);
  for (Index i = 0; i < N; ++i) L[i][i] += noise[i];
  if (const Index pivot = cholesky(L, L)) {
    throw NotPositiveDefinite(
        message("the covariance of Y is not positive definite: row %td of X adds nothing to the "
                "rows before it; raise noise",
                pivot - 1));
  }

  const View alpha = gradient.Y;
  copy(Y, alpha);
  solve_lower(Op::plain, L, alpha);
  double value = -0.5 * N * D * std::log(2 * std::numbers::pi);
  for (Index i = 0; i < N; ++i) {
    value -= D * std::log(L[i][i]);
    for (Index d = 0; d < D; ++d) value -= alpha[i][d] * alpha[i][d] / 2;
  }
  solve_lower(Op::transposed, L, alpha);

  // The gradient for the covariance is (α αᵀ - D K⁻¹) / 2: G is that over -D / 2.
  cho_inverse(L, G);
  const double scale = -0.5 * D;
  const Matrix scaled(D, N), dparameters(1, kernel.parameter_count());
  assign(scaled, [&](Index d, Index i) { return -alpha[i][d] / D; });
  multiply(Op::plain, alpha, scaled, Write::add, G);
  fill(gradient.X, 0);
  kernel_matrix_vjp(kernel, G, X, gradient.X, gradient.X, dparameters[0]);
  for (Index k = 0; k < dparameters.cols; ++k) gradient.parameters[k] += scale * dparameters[0][k];
  for (Index i = 0; i < N; ++i) gradient.noise[i] = scale * G[i][i];
  assign(gradient.X, [&](Index i, Index q) { return scale * gradient.X[i][q]; });
  assign(alpha, [&](Index i, Index d) { return -alpha[i][d]; });
  return value;
}

}  // namespace psicore
