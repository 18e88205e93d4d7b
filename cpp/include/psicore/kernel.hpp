// What a covariance function must supply. psicore/kernels.hpp has those that psicore knows, and
// the operations on any of them.
//
// Sizes: Q input dimensions, M inducing inputs, R rows in a tile, P weightings of the rows.
#pragma once

#include <memory>
#include <vector>

#include "psicore/matrix.hpp"

namespace psicore {

// Tiles hold one row of the data in each column. Their width is a multiple of kTileMultiple, up to
// kTileRows: sixteen vectors or more, over which a sum across lanes is cheap.
constexpr Index kTileMultiple = 8, kTileRows = 128;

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
// The second moment is Cov k(Z, x) unless said otherwise. An object is used by one thread at a
// time.
class Moments {
 public:
  virtual ~Moments() = default;

  // Begins a tile. mean and var are Q x R; writes psi0 = E k(x, x) and the M x R psi1 = E k(Z, x).
  // All four stay valid and unchanged until the next tile.
  virtual void load(ConstView mean, ConstView var, double* psi0, View psi1) = 0;

  // Adds Σr weights[p][r] (second moment of row r) to the lower triangle of the p-th M x M
  // matrix in `sums`. weights is P x R.
  virtual void add_second(ConstView weights, View sums) = 0;

  // Adds Σ G[p] ∘ (second moment of row r) to out[p][r], for P symmetric M x M matrices G.
  virtual void contract(ConstView G, View out) = 0;

  // The VJP of `load` and `add_second`. Writes the Q x R dmean and dvar.
  virtual void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                         SharedGradient shared) = 0;
};

// Two sets of points, one a row.
struct Pairs {
  ConstView X, Y;
  bool same;  // whether they are one set, in which a point meets itself

  Pairs(ConstView both) : X(both), Y(both), same(true) {}
  Pairs(ConstView left, ConstView right) : X(left), Y(right), same(false) {}
};

// A block's rows of the gradient for X and columns of that for Yᵀ. Routines add to all three.
struct BlockGradient {
  View X, Yt;
  double* parameters;
};

constexpr Index kWidestBlock = 384;

// A kernel made ready for some Pairs. Many threads use it at once, on the block of the matrix that
// starts at (i, j).
class Assembly {
 public:
  virtual ~Assembly() = default;
  virtual void block(Index i, Index j, View K) const = 0;
  virtual void block_vjp(Index i, Index j, ConstView G, BlockGradient gradient) const = 0;

  // Whether a block costs less than a copy of its mirror image. The two must then be equal.
  virtual bool is_cheap() const { return false; }
};

struct Term;

// Whatever a method is given must outlive its result, and so must the kernel.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual Index parameter_count() const = 0;
  virtual std::unique_ptr<Assembly> assemble(Pairs pairs) const = 0;

  // out[i] = k(X[i], X[i]), and its VJP, which adds to dX and dparameters
  virtual void diag(ConstView X, double* out) const = 0;
  virtual void diag_vjp(const double* G, ConstView X, View dX, double* dparameters) const = 0;

  // For P weightings. By default there is no closed form, and std::invalid_argument says so.
  virtual std::unique_ptr<Moments> moments(ConstView Z, Index weightings) const;

  // For one weighting, with E[k kᵀ] as the second moment. By default that is Cov k + psi1 psi1ᵀ.
  virtual std::unique_ptr<Moments> raw_moments(ConstView Z) const;

  // Lists this kernel as terms of a sum, given the place of its first parameter.
  virtual void list_terms(Index offset, std::vector<Term>& terms) const;
};

}  // namespace psicore
