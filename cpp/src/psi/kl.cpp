#include "psi/kl.hpp"

#include <algorithm>

#include "psicore/psi.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {

double subtract_standard_kl(GaussianRows x, RowGradient dx) {
  const Index N = x.mean.rows, Q = x.mean.cols;
  require_shape("var", x.var, N, Q);
  require_shape("the gradient of mean", dx.mean, N, Q);
  require_shape("the gradient of var", dx.var, N, Q);
  const bool packed = std::max({x.mean.stride, x.var.stride, dx.mean.stride, dx.var.stride}) == Q;

  constexpr Index kTaskRows = 1024;
  double total = 0;
  parallel_sum({ceil_div(N, kTaskRows), 50.0 * N * Q}, 1, &total,
               [&](Index task, int, double* sum) {
                 const Index first = task * kTaskRows, count = std::min(kTaskRows, N - first);
                 const Index run = packed ? count : 1;
                 for (Index n = first; n < first + count; n += run) {
                   *sum += PSICORE_DISPATCH(subtract_standard_kl_run)(x.mean[n], x.var[n], run * Q,
                                                                      dx.mean[n], dx.var[n]);
                 }
               });
  return total;
}

}  // namespace psicore
