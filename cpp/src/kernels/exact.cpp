#include "psicore/exact.hpp"

#include <cmath>
#include <numbers>

#include "kernels/pull_back.hpp"
#include "linalg/solver.hpp"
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
  require_memory(double(N) * N, "exact regression on so many rows");
  const Matrix L(N, N, Uninitialised{});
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

  // The gradient for the covariance is (α αᵀ - D K⁻¹) / 2. Its rows are used as they are found,
  // from the diagonal on, where an entry outside the first square stands for two.
  const Matrix alpha_t(D, N);
  transpose(alpha, alpha_t);
  InversePanels<double> inverse(L, L);
  PerThread<Matrix> scratch(inverse.job);
  const auto for_blocks = [&](Index task, int thread, const auto& pull) {
    const View panel = inverse.panel(task, thread);
    const Index i = task * inverse.width, rows = panel.cols;
    const View block = scratch.get(thread, inverse.width, kWidestBlock, Uninitialised{});
    for (Index j = i; j < N; j += kWidestBlock) {
      const View G = block.block(0, 0, rows, smaller(kWidestBlock, N - j));
      transpose(panel.row_range(j - i, G.cols), G);
      assign(G, [=](Index r, Index c) { return G[r][c] * -double(D); });
      multiply(Op::plain, alpha.row_range(i, rows), alpha_t.col_range(j, G.cols), Write::add, G);
      if (j == i) {
        assign(G.col_range(0, rows), [=](Index r, Index c) { return G[r][c] / 2; });
        for (Index r = 0; r < rows; ++r) gradient.noise[i + r] = G[r][r];
      }
      pull(i, j, G);
    }
  };
  fill(gradient.X, 0);
  pull_back_blocks(*kernel.assemble(X), inverse.job, gradient.X, gradient.X, gradient.parameters,
                   kernel.parameter_count(), for_blocks);
  assign(alpha, [&](Index i, Index d) { return -alpha[i][d]; });
  return value;
}

}  // namespace psicore
