// The VJP of a kernel matrix whose gradient arrives in blocks.
#pragma once

#include "psicore/kernel.hpp"
#include "runtime/parallel.hpp"

namespace psicore {

// Adds to dX, dY and the `count` dparameters. for_blocks(task, thread, pull) calls pull(i, j, G)
// with the gradient G for each of the task's blocks. No two tasks share a row.
template <class ForBlocks>
void pull_back_blocks(const Assembly& assembly, Job job, View dX, View dY, double* dparameters,
                      Index count, const ForBlocks& for_blocks) {
  const Index Q = dY.cols, m = dY.rows;
  std::vector<double> sums(Q * m + count);  // dYᵀ, then the parameters' gradient
  parallel_sum(job, sums.size(), sums.data(), [&](Index task, int thread, double* part) {
    for_blocks(task, thread, [&](Index i, Index j, ConstView G) {
      assembly.block_vjp(i, j, G,
                         {dX.row_range(i, G.rows), {part + j, Q, G.cols, m}, part + Q * m});
    });
  });
  assign(dY, [&](Index j, Index q) { return dY[j][q] + sums[q * m + j]; });
  for (Index k = 0; k < count; ++k) dparameters[k] += sums[Q * m + k];
}

}  // namespace psicore
