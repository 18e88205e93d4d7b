// Newton's method as in Minka (2000): the Hessian is a diagonal plus a constant. With one entry of
// the mean near 1, only the forms used here keep the digits of the others.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "psicore/special.hpp"
#include "psicore/summary.hpp"
#include "runtime/parallel.hpp"

namespace psicore {
namespace {

using special::Function;

constexpr int kMostSteps = 200;

void apply(Function function, Index count, const double* x, double* out) {
  const special::Sequence<const double> argument{x};
  special::evaluate(function, count, &argument, {out});
}

// rest[k] = the sum of the other entries, without the cancellation in total - x[k]. Returns the
// total.
double sum_others(Index K, const double* x, double* rest) {
  std::exclusive_scan(x, x + K, rest, 0.0);
  double after = 0;
  for (Index k = K - 1; k >= 0; --k) {
    rest[k] += after;
    after += x[k];
  }
  return after;
}

// `work` is 5 x (K + 1). Its last column is for the total of alpha.
bool fit_one(Index K, const double* mean, const double* spread, double* result, View work) {
  double *alpha = work[0], *rest = work[1], *mean_log = work[2], *slope = work[3], *reach = work[4];
  const double mass = sum_others(K, mean, rest);
  const double guess = (K - 1) * mass / (2 * std::inner_product(mean, mean + K, spread, 0.0));
  const double level = special::digamma(guess);
  for (Index k = 0; k < K; ++k) {
    mean_log[k] = -std::log1p(rest[k] / mean[k]);
    alpha[k] = level + mean_log[k] - spread[k];
  }
  apply(Function::digammainv, K, alpha, alpha);

  for (int count = 0; count < kMostSteps; ++count) {
    alpha[K] = sum_others(K, alpha, rest);
    apply(Function::digamma_gap, K + 1, alpha, slope);
    apply(Function::trigamma, K + 1, alpha, reach);
    const auto reach_gap = [&](Index k) {  // 1 / ψ'(a) - a
      reach[k] = 1 / reach[k];
      return alpha[k] < 1e4 ? reach[k] - alpha[k] : 1 / (12 * alpha[k]) - 0.5;
    };
    double stiffness = reach_gap(K), pull = 0;
    for (Index k = 0; k < K; ++k) {
      stiffness -= reach_gap(k);
      slope[k] = (slope[K] - slope[k] - spread[k]) + (std::log1p(rest[k] / alpha[k]) + mean_log[k]);
      pull += slope[k] * reach[k];
    }
    const auto step = [&](Index k) { return reach[k] * (slope[k] + pull / stiffness); };
    double change = 0;
    for (Index k = 0; k < K; ++k) change = std::max(std::abs(step(k) / alpha[k]), change);
    const double rounding = 1e-14 * *std::min_element(rest, rest + K);
    if (change < std::max(1e-9, rounding)) {
      for (Index k = 0; k < K; ++k) result[k] = alpha[k] + (rounding < 1e-9 ? step(k) : 0);
      return std::isfinite(std::accumulate(result, result + K, 0.0));
    }
    for (Index k = 0; k < K; ++k) alpha[k] += step(k) / std::max(1.0, 2 * change);
  }
  return false;
}

}  // namespace

bool fit_dirichlet(ConstView mean, ConstView spread, View alpha) {
  const Index K = mean.cols;
  require_shape("spread", spread, mean.rows, K);
  require_shape("alpha", alpha, mean.rows, K);
  const Job job{K > 0 ? mean.rows : 0, 1e4 * mean.rows * K};
  PerThread<Matrix> work(job);
  std::atomic<bool> found = true;
  parallel_for(job, [&](Index i, int thread) {
    if (!fit_one(K, mean[i], spread[i], alpha[i], work.get(thread, 5, K + 1))) found = false;
  });
  return found;
}

}  // namespace psicore
