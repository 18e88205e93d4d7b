// The parts of a Layer's two flat arrays. With L Lᵀ = Kuu, W = L⁻¹ psi1ᵀ and P patterns; sums
// for a pattern run over its observed rows.
#pragma once

#include "psicore/layer.hpp"

namespace psicore {

// Hands out consecutive matrices of a flat array. With a null array it only counts.
template <class T>
struct Layout {
  Index M, D, P;
  T* data;
  Index size = 0;

  Layout(const Layer& layer, T* array)
      : M(layer.inducing().rows),
        D(layer.patterns().column_count()),
        P(layer.patterns().size()),
        data(array) {}

  MatrixView<T> take(Index rows, Index cols) {
    size += rows * cols;
    return {data ? data + size - rows * cols : nullptr, rows, cols, cols};
  }
};

template <class T>
struct Sums : Layout<T> {
  using Layout<T>::Layout, Layout<T>::M, Layout<T>::D, Layout<T>::P, Layout<T>::take;

  MatrixView<T> rows = take(P, 1);     // how many are observed
  MatrixView<T> psi0 = take(P, 1);     // Σ psi0
  MatrixView<T> WW = take(P * M, M);   // W Wᵀ, lower triangle
  MatrixView<T> C = take(P * M, M);    // Σ Cov k(Z, x), lower triangle
  MatrixView<T> WY = take(M, D);       // W Y
  MatrixView<T> squares = take(1, D);  // Σ Y²
};

template <class T>
struct Cotangents : Layout<T> {
  using Layout<T>::Layout, Layout<T>::M, Layout<T>::D, Layout<T>::P, Layout<T>::take;

  MatrixView<T> precision = take(1, 1);  // 1 / noise
  MatrixView<T> psi0 = take(P, 1);
  MatrixView<T> H = take(P * M, M);  // dpsi1ᵀ gets H W
  MatrixView<T> C = take(P * M, M);
  MatrixView<T> alpha = take(M, D);        // dpsi1ᵀ gets alpha Yᵀ / noise
  MatrixView<T> factors = take(P * M, M);  // of B, for predictions
};

}  // namespace psicore
