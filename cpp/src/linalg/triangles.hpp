// Work on one triangular matrix, on one thread. The other triangle is never read.
#pragma once

#include "psicore/linalg.hpp"
#include "runtime/isa.hpp"

namespace psicore {

// Widths that are multiples of this fill the register tiles on every instruction set.
template <class T>
constexpr Index kPanelMultiple = 192 / sizeof(T);

// The largest matrix that `factor` takes. It stays in the second-level cache.
constexpr Index kLargestBlock = 336;

// What a solve inverts: the lower triangle, its transpose, or the upper triangle
enum class Form { lower, transposed, upper };

PSICORE_PER_ISA(template <class T> struct Triangles {
  using Out = MatrixView<T>;

  // L Lᵀ = A. From a pivot that fails on, the diagonal is not positive and finite.
  static void factor(Input<T> A, Out L);

  // B = op(L)⁻¹ B, and likewise for one vector. A zero or infinite pivot gives no finite result.
  static void solve(Form form, Input<T> L, Out B);
  static void solve_vector(Op op, Input<T> L, T * b);

  // C = start - A X, where `start` may be C. Tiles above the diagonal are skipped.
  static void subtract_lower_product(Input<T> start, Input<T> A, Input<T> X, Out C);

  // result resultᵀ = L Lᵀ + sign V Vᵀ, for an n x k V and a sign of ±1. It fails as `factor` does.
  // `work` has update_work_size(n, k) numbers.
  static void update(T sign, Input<T> L, Input<T> V, Out result, T * work);
};)

template <class T>
PSICORE_INLINE constexpr Index update_work_size(Index n, Index k) {
  return (n + k) * kPanelMultiple<T> + 3 * n * k;
}

}  // namespace psicore
