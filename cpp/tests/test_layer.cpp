#include <cmath>

#include "check.hpp"
#include "psicore/kernels.hpp"
#include "psicore/layer.hpp"

namespace psicore::tests {
namespace {

constexpr Index N = 150, M = 27, Q = 3, D = 4;

TEST(the_three_stages_give_the_gradient_of_their_value) {
  RandomMatrix mean(N, Q, -2, 2), var(N, Q, 0.05, 0.5), Y(N, D), Z(M, Q, -2, 2);
  Y[3][1] = Y[140][2] = NAN;
  const Patterns patterns(Y);
  CHECK(patterns.size() == 3);
  double parameters[] = {0.8, 1.1, 0.9, 1.3}, noise = 0.2;

  Matrix dmean(N, Q), dvar(N, Q), dY(N, D), dZ(M, Q), dparameters(1, Q + 1);
  const auto evaluate = [&] {
    const KernelPtr kernel =
        stationary_kernel({{parameters, parameters + Q}}, {Profile::rbf}, parameters[Q]);
    const Layer layer(*kernel, Z, patterns, 1e-8);
    std::vector<double> sums(layer.sums_size()), cotangents(layer.cotangents_size());
    fill(dZ, 0);
    fill(dparameters, 0);
    const SharedGradient shared{dZ, dparameters[0]};
    layer.accumulate({mean, var}, Y, sums.data());
    const Collapsed result = layer.collapse(sums.data(), noise, cotangents.data(), shared);
    layer.pull_back(cotangents.data(), {mean, var}, Y, {dmean, dvar}, dY, shared);
    return result;
  };
  const auto agrees = [&](double& x, const double& derivative) {
    const double middle = x, step = 1e-5;
    x = middle + step;
    const double above = evaluate().value;
    x = middle - step;
    const double slope = (above - evaluate().value) / (2 * step);
    x = middle;
    evaluate();
    return std::abs(slope - derivative) < 1e-6 * (1 + std::abs(slope));
  };
  CHECK(agrees(mean[149][2], dmean[149][2]));
  CHECK(agrees(var[3][0], dvar[3][0]));
  CHECK(agrees(Y[140][1], dY[140][1]));
  CHECK(agrees(Z[26][1], dZ[26][1]));
  CHECK(agrees(noise, evaluate().dnoise));
  for (Index i = 0; i <= Q; ++i) CHECK(agrees(parameters[i], dparameters[0][i]));
}

}  // namespace
}  // namespace psicore::tests
