// The log evidence of GP regression (Rasmussen & Williams 2006, equations 2.30 and 5.9).
#pragma once

#include "psicore/kernel.hpp"

namespace psicore {

// dX, dY and dnoise are overwritten, and dparameters is added to.
struct ExactGradient {
  View X, Y;
  double *noise, *parameters;
};

// log N(Y | 0, k(X) + diag noise), summed over the columns of Y, with one noise for each row. It
// uses one N x N array, or throws NotPositiveDefinite.
double exact_gp(const Kernel& kernel, ConstView X, ConstView Y, const double* noise,
                ExactGradient gradient);

}  // namespace psicore
