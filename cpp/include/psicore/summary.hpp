// The sums that maximum-likelihood fits and conjugate updates start from, and the one fit that
// takes a search in many variables.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

// A divergence of x from the mean m: none, (x - m)², (x - m)(x - m)ᵀ, or ln m - ln x
enum class Spread { none, square, outer, log };

// The mean is origin + offset, so that data far from zero keeps its digits. Each has a number for
// each column. So has `spread`, but with Spread::outer it is a stack of d x d matrices, one for
// each d columns, and spread.cols is d.
struct Summary {
  double *origin, *offset;
  View spread;
};

// Summarises the rows of the packed matrix x, and returns their total weight. Null weights are all
// one. With no weight at all, the origin is one and the rest is zero.
double summarize(Spread kind, ConstView x, const double* weights, Summary summary);

// sums[i] = Σj A[i][j]
void row_sums(ConstView A, double* sums);

// logs[i] = Σj powers[j] ln x[i][j] and sums[i] = Σj x[i][j], for a packed x with some columns
void log_monomials(ConstView x, const double* powers, double* logs, double* sums);

// For each row, the Dirichlet's alpha of greatest likelihood, given the data's mean and the mean of
// ln mean - ln x, which must be positive. Returns whether each was found.
bool fit_dirichlet(ConstView mean, ConstView spread, View alpha);

}  // namespace psicore
