#include "runtime/extremes.hpp"

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

Extremes extremes_of_rows(ConstView A) {
  Vec<> lows = kInfinity, highs = -kInfinity;
  Bits<1> unordered = 0;
  for (Index i = 0; i < A.rows; ++i) {
    for_spans<4>(A.cols, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
      Vec<> low = kInfinity, high = -kInfinity;
      PSICORE_UNROLLED for (int k = 0; k < N; ++k) {
        const Vec<> x = span.part(k).only(span.part(k).load(A[i]), A[i][span.start]);
        low = min(x, low), high = max(x, high);
        unordered = unordered | (x != x);
      }
      lows = min(low, lows), highs = max(high, highs);
    });
  }

  Extremes found{kInfinity, -kInfinity, any(unordered)};
  for (Index lane = 0; lane < kLanes; ++lane) {
    if (lows.part[0][lane] < found.low) found.low = lows.part[0][lane];
    if (highs.part[0][lane] > found.high) found.high = highs.part[0][lane];
  }
  return found;
}

}  // namespace psicore::PSICORE_ISA
