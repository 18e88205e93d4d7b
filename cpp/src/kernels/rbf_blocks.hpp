// One block of an RBF kernel matrix, on one thread.
#pragma once

#include "psicore/matrix.hpp"
#include "runtime/isa.hpp"

namespace psicore {

struct RbfBlock {
  const double* inverse_lengthscale;
  double variance;
  ConstView X;   // rows x Q
  ConstView Yt;  // Q x columns
};

// The VJP adds to dX, dYt and dlogs (log lengthscales, then log variance), and needs a row of
// scratch as wide as the block.
PSICORE_PER_ISA(void rbf_block(const RbfBlock& block, View K);
                void rbf_block_vjp(const RbfBlock& block, ConstView G, View dX, View dYt,
                                   double* dlogs, double* scratch);)

}  // namespace psicore
