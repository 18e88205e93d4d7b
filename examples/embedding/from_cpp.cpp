// psicore from C++: GP regression by hand.
#include <cmath>
#include <cstdio>
#include <psicore/kernels.hpp>
#include <psicore/special.hpp>

int main() {
  using namespace psicore;
  const KernelPtr kernel = stationary_kernel({{1.5}}, {Profile::matern52}, 1.0);
  const Matrix X(300, 1), weights(300, 1), K(300, 300), at(1, 1), prediction(1, 1);
  assign(X, [](Index i, Index) { return i / 50.0; });
  assign(weights, [&](Index i, Index) { return std::sin(X[i][0]); });

  kernel_matrix(*sum_kernel(kernel, white_kernel(1e-6)), Pairs(X), K);
  if (cholesky(K, K) != 0) return 1;
  solve_lower(Op::plain, K, weights);
  solve_lower(Op::transposed, K, weights);
  at[0][0] = 2.345;
  kernel_product(*kernel, {at, X}, weights, prediction);

  std::printf("f(2.345) = %.6f, and ln 10! = %.6f\n", prediction[0][0], special::gammaln(11));
  return std::abs(prediction[0][0] - std::sin(2.345)) > 1e-4;
}
