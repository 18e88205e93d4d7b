// A fitted GP's uncertainty, from the columns k of K = kernel(Z, X). With w = L⁻¹ k, the prior
// variance changes by |F⁻¹ w|² - |w|². `factors` stacks the F as Layer::precision_factors does; an
// exact GP has none, and no first term.
#pragma once

#include "psicore/kernel.hpp"

namespace psicore {

// A row of changes for each F, or one if there is none
void variance_changes(ConstView L, ConstView factors, ConstView K, View changes);

// The covariance at the rows of X, for at most one F. Its diagonal has the bits of kernel.diag plus
// variance_changes.
void posterior_covariance(const Kernel& kernel, ConstView X, ConstView L, ConstView factors,
                          ConstView K, View covariance);

}  // namespace psicore
