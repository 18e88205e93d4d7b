// The sums that maximum-likelihood fits and conjugate updates start from.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

// A divergence of x from an origin: none, (x - origin)², or r - 1 - ln r with r = x / origin
enum class Spread { none, square, log };

// For each column of the packed matrix x, with its own origin: sums[0] = Σ w (x - origin) and
// sums[1] = Σ w spread. Null weights are all one.
void sum_deviations(Spread spread, ConstView x, const double* weights, const double* origin,
                    View sums);

}  // namespace psicore
