// One block of a stationary or periodic kernel's matrix, on one thread. Only active dimensions
// appear here.
#pragma once

#include "psicore/kernels.hpp"
#include "runtime/isa.hpp"

namespace psicore {

struct Axis {
  Index dimension;  // its place in a BlockGradient
  Index lengthscale_parameter, period_parameter;
  double inverse_lengthscale, period;
};

struct DistanceBlock {
  Profile profile;
  double variance;
  Index variance_parameter;  // alpha comes just before it
  const Axis* axes;
  bool periodic;

  // Yt and Vt may be read up to a whole vector past their columns.
  ConstView X, Yt;

  // For the expansion |u|² + |v|² - 2 u·v, if U.data is not null: -2 u and v are the points,
  // centred and in lengthscales, and their last column or row has the squared norms.
  ConstView U, Vt;
};

// expand_points writes U and Vt, and tells whether their norms are far from overflow. `scratch` is
// 3 x Q.
PSICORE_PER_ISA(bool expand_points(const Axis* axes, ConstView X, ConstView Yt, View U, View Vt,
                                   View scratch);
                void distance_block(const DistanceBlock& block, View K);
                void distance_block_vjp(const DistanceBlock& block, ConstView G,
                                        BlockGradient gradient);)

}  // namespace psicore
