// What the Psi statistics and the bound need from a covariance function. They know no other.
//
// Sizes: Q input dimensions, M inducing inputs, R rows in a tile, P weightings of the rows.
#pragma once

#include <memory>

#include "psicore/matrix.hpp"

namespace psicore {

// Tiles hold one row of the data in each column. Their width is a multiple of kTileMultiple, up to
// kTileRows: sixteen vectors or more, over which a sum across lanes is cheap.
constexpr Index kTileMultiple = 8, kTileRows = 128;

// With k = k(Z, x): Cov[k], which the bound needs, or E[k kᵀ], which is Psi2.
enum class SecondMoment { central, raw };

// Gradients that every row contributes to. Routines add to them.
struct SharedGradient {
  View Z;              // M x Q
  double* parameters;  // parameter_count()
};

struct TileCotangents {
  const double* psi0;  // R
  ConstView psi1;      // M x R
  ConstView second;    // P M x M: a symmetric matrix for each weighting
};

// Moments of the kernel under x ~ N(mean, diag var), for one tile of rows after another.
// An object is used by one thread at a time.
class Moments {
 public:
  virtual ~Moments() = default;

  // Begins a tile. mean and var are Q x R; writes psi0 = E k(x, x) and the M x R psi1 = E k(Z, x).
  // All four stay valid and unchanged until the next tile.
  virtual void load(ConstView mean, ConstView var, double* psi0, View psi1) = 0;

  // Adds Σr weights[p][r] (second moment of row r) to the lower triangle of the p-th M x M
  // matrix in `sums`. weights is P x R.
  virtual void add_second(ConstView weights, View sums) = 0;

  // The VJP of both. Writes the Q x R dmean and dvar.
  virtual void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                         SharedGradient shared) = 0;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual Index parameter_count() const = 0;

  // K[i][j] = k(X[i], Y[j])
  virtual void matrix(ConstView X, ConstView Y, View K) const = 0;

  // Adds the gradients of Σ G K to dX, dY and dparameters. dX may be dY.
  virtual void matrix_vjp(ConstView G, ConstView X, ConstView Y, View dX, View dY,
                          double* dparameters) const = 0;

  // For P weightings. The kernel and Z must outlive the result.
  virtual std::unique_ptr<Moments> moments(ConstView Z, SecondMoment kind,
                                           Index weightings) const = 0;
};

}  // namespace psicore
