// The routines of psicore/batched.hpp for small matrices, one to a SIMD lane, on one thread.
#pragma once

#include "psicore/batched.hpp"
#include "runtime/isa.hpp"

namespace psicore {

struct Range {
  Index first, end;
};

PSICORE_PER_ISA(template <class T> struct Lanes {
  using In = Stack<const T>;
  using Out = Stack<T>;

  // From a pivot that fails on, the diagonal is not positive and finite.
  static void factor(Range range, In A, Out L);
  static void update(Range range, T sign, In L, In V, Out result);

  static void solve(Range range, Solve kind, In L, In B, Out X);
  static void inverse(Range range, In L, Out result);
  static void squared_mahalanobis(Range range, In L, In x, In mean, T * result);

  static bool all_finite(const T* values, Index count);
};)

}  // namespace psicore
