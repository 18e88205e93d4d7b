// Integer helpers. Code built per instruction set cannot use <algorithm>'s: see PSICORE_INLINE.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

PSICORE_INLINE constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }
PSICORE_INLINE constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
PSICORE_INLINE constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

constexpr Index kLine = 8;  // doubles in a cache line

// A Matrix's stride: an odd number of lines, so that walking down a column visits every cache set.
template <class T = double>
PSICORE_INLINE constexpr Index padded_stride(Index width) {
  constexpr Index kPerLine = kLine * sizeof(double) / sizeof(T);
  return (ceil_div(width, kPerLine) | 1) * kPerLine;
}

}  // namespace psicore
