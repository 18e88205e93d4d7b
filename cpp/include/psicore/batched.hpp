// The Cholesky factorisation and what is done with the factor, for stacks of matrices of any size.
// Only lower triangles of A and L are read. No matrix affects another's result, and outputs must
// not overlap inputs.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

// Packed row-major matrices. The i-th is at data + step * (picks ? picks[i] : i), so one matrix
// can serve many.
template <class T>
struct Stack {
  T* data;
  Index rows, cols;
  Index step = rows * cols;
  const Index* picks = nullptr;

  PSICORE_INLINE MatrixView<T> operator[](Index i) const {
    return {data + step * (picks ? picks[i] : i), rows, cols, cols};
  }
};

// What a solve multiplies by: L⁻¹, L⁻ᵀ or (L Lᵀ)⁻¹
enum class Solve { plain, transposed, both };

// For float and double. Each routine handles `count` matrices, and returns whether all is well.
template <class T>
struct Batched {
  using In = Stack<const T>;
  using Out = Stack<T>;

  // L Lᵀ = A. status[i] is 0; or k if pivot k, from 1, is not positive; or -k if row k is the
  // first to hold NaN or infinity. A factor that fails is all NaN.
  static bool cholesky(Index count, In A, Out L, int* status);

  // result resultᵀ = L Lᵀ + sign V Vᵀ, for an n x k V and a sign of ±1. It fails likewise.
  static bool update(Index count, T sign, In L, In V, Out result, int* status);

  // For the rest, all is well if every result is finite.
  static bool solve(Index count, Solve kind, In L, In B, Out X);
  static bool inverse(Index count, In L, Out result);  // (L Lᵀ)⁻¹
  static bool logdet(Index count, In L, T* result);    // log |L Lᵀ|; an n x 1 L is its diagonal

  // |L⁻¹ (x - mean)|², for n x 1 x and mean
  static bool squared_mahalanobis(Index count, In L, In x, In mean, T* result);
};

// The lower triangle of scale U Vᵀ, with zeros above it: the form of every gradient for a factor.
void lower_products(Index count, double scale, Stack<const double> U, Stack<const double> V,
                    Stack<double> result);

}  // namespace psicore
