// The RBF kernel's moments over one tile of rows, without cancellation (docs/bound.md).
// For one row, with w = 1 / lengthscale², t = w var, d = mean - Z[m] and sums over dimensions:
//
//   psi1[m]   = variance exp(-½ Σ log1p(t) - Σ c d²)             c = w / (2 (1 + t))
//   u[m]      = ¼ Σ log1p(t² / (1 + 2t)) + Σ b d²                b = a / (1 + t)
//   δ[m, j]   = u[m] + u[j] - Σ a (Z[m] - Z[j])²                 a = w t / (2 (1 + 2t))
//   Cov[m, j] = psi1[m] psi1[j] expm1(δ[m, j])
#pragma once

#include "psi/moments.hpp"
#include "runtime/isa.hpp"
#include "runtime/sizes.hpp"

namespace psicore {

// Pairs (m, j <= m) are taken a strip at a time: one m, and up to this many j.
constexpr Index kStripLength = 24;
static_assert(kStripLength % kTileMultiple == 0);

// A number for each row of the tile. Strides known at compile time spare the inner loops their
// address registers.
constexpr Index kRowStride = padded_stride(kTileRows), kStripStride = padded_stride(kStripLength);
using PerRow = double[kRowStride];

// What the tile holds for one inducing input.
struct alignas(64) RbfPoint {
  PerRow u2;  // u / ln 2, since 2^x is cheaper than e^x
  PerRow psi1;
  PerRow dlog_psi1, du;  // passed from the pairs' VJP to the rows'
};

// Views with R columns hold one row of the data in each, and have stride kRowStride.
struct RbfTile {
  const double* inverse_lengthscale = nullptr;  // Q
  double variance = 0;
  SecondMoment kind = SecondMoment::central;
  ConstView Zt;  // Q x M
  Index split;   // if not 0, the pairs are (m ≥ split, j < split), and a matrix has row m - split
  ConstView mean, var;  // Q x R, with any stride

  // Written by rbf_load.
  RbfPoint* points;  // M
  View a2;           // Q x R: -a / ln 2
  View b, c;         // Q x R

  // Scratch for a strip.
  View squares;   // Q x kStripLength, with stride kStripStride: (Z[m] - Z[j])²
  View entries;   // kStripLength x R
  View weighted;  // P x R: weights times psi1[m]
};

struct RbfTileGradient {
  View da;  // Q x R: minus the gradient for a, passed from the pairs to the rows

  // Results. dZt and dlogs (log lengthscales, then log variance) are added to.
  View dmean, dvar;  // Q x R, with any stride
  View dZt;          // Q x M
  double* dlogs;

  // Scratch.
  View dsquares;  // Q x kStripLength
  View lanes;     // M x kTileMultiple
};

PSICORE_PER_ISA(void rbf_load(const RbfTile& tile, View psi1);
                void rbf_add_pairs(const RbfTile& tile, ConstView weights, View sums);
                void rbf_contract_pairs(const RbfTile& tile, ConstView G, View out);
                void rbf_pairs_vjp(const RbfTile& tile, ConstView weights, ConstView cotangent,
                                   const RbfTileGradient& gradient);
                void rbf_load_vjp(const RbfTile& tile, ConstView dpsi1,
                                  const RbfTileGradient& gradient);)

}  // namespace psicore
