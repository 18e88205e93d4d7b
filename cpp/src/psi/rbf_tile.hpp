// The RBF kernel's moments over one tile of rows, without cancellation (docs/bound.md).
// For one row, with w = 1 / lengthscale², t = w var, d = mean - Z[m] and sums over dimensions:
//
//   psi1[m]   = variance exp(-½ Σ log1p(t) - Σ c d²)             c = w / (2 (1 + t))
//   u[m]      = ¼ Σ log1p(t² / (1 + 2t)) + Σ b d²                b = a / (1 + t)
//   δ[m, j]   = u[m] + u[j] - Σ a (Z[m] - Z[j])²                 a = w t / (2 (1 + 2t))
//   Cov[m, j] = psi1[m] psi1[j] expm1(δ[m, j])
#pragma once

#include "psicore/kernel.hpp"
#include "runtime/isa.hpp"

namespace psicore {

// Pairs (m, j <= m) are taken a strip at a time: one m, and up to this many j.
constexpr Index kStripLength = 24;

// Arrays with R columns hold one row of the data in each.
struct RbfTile {
  const double* inverse_lengthscale;  // Q
  double variance;
  SecondMoment kind;
  ConstView Zt;         // Q x M
  ConstView mean, var;  // Q x R

  // Written by rbf_load.
  View psi1;  // M x R
  View u2;    // M x R: u / ln 2, since 2^x is cheaper than e^x
  View a2;    // Q x R: -a / ln 2
  View b, c;  // Q x R

  // Scratch for a strip.
  View squares;   // Q x kStripLength: (Z[m] - Z[j])²
  View entries;   // kStripLength x R
  View weighted;  // P x R: weights times psi1[m]
};

struct RbfTileGradient {
  // Passed from the pairs to the rows.
  View dlog_psi1, du;  // M x R
  View da;             // Q x R: minus the gradient for a

  // Results. dZt and dlogs (log lengthscales, then log variance) are added to.
  View dmean, dvar;  // Q x R
  View dZt;          // Q x M
  double* dlogs;

  // Scratch.
  View strip_cotangent;  // P x kStripLength
  View row_cotangent;    // kStripLength x R
  View dsquares;         // Q x kStripLength
  View lanes;            // M x kTileMultiple
};

PSICORE_PER_ISA(void rbf_load(const RbfTile& tile);
                void rbf_add_pairs(const RbfTile& tile, ConstView weights, View sums);
                void rbf_pairs_vjp(const RbfTile& tile, ConstView weights, ConstView cotangent,
                                   const RbfTileGradient& gradient);
                void rbf_load_vjp(const RbfTile& tile, ConstView dpsi1,
                                  const RbfTileGradient& gradient);)

}  // namespace psicore
