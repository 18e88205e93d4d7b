#include "runtime/extremes.hpp"

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

Extremes extremes_of_rows(ConstView A) {
  using V = Vec<2>;
  V low = kInfinity, high = -kInfinity;
  Bits<2> ordered = ~std::uint64_t{0};
  const auto see = [&](const V& x) PSICORE_LAMBDA {
    low = min(x, low);
    high = max(x, high);
    ordered = ordered & (x == x);
  };
  for (Index i = 0; i < A.rows; ++i) {
    Index j = 0;
    for (; j + V::kSize <= A.cols; j += V::kSize) see(V::load(A[i] + j));
    for (; j < A.cols; ++j) see(A[i][j]);
  }

  double lows[V::kSize], highs[V::kSize];
  low.store(lows);
  high.store(highs);
  Extremes found{kInfinity, -kInfinity, select(ordered, 0.0, V(1.0)).sum() > 0};
  for (Index lane = 0; lane < V::kSize; ++lane) {
    if (lows[lane] < found.low) found.low = lows[lane];
    if (highs[lane] > found.high) found.high = highs[lane];
  }
  return found;
}

}  // namespace psicore::PSICORE_ISA
