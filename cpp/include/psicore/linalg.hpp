// Dense products, triangular solves and the Cholesky factorisation. Large sizes run on all
// threads, with the same bits for any number of them. Outputs must not overlap inputs.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

enum class Op { plain, transposed };
enum class Write { assign, add };
enum class Part { all, lower };

// C = op(A) B, or C += op(A) B
void multiply(Op op, ConstView A, ConstView B, Write write, View C);

// C += scale A Bᵀ. Part::lower leaves the entries above the diagonal unspecified.
void add_row_products(double scale, ConstView A, ConstView B, View C, Part part = Part::all);

// The rest is for float and double, and reads only the lower triangles of A and L.

// Writes L, where L Lᵀ = A, with zeros above the diagonal. L may be A. Returns 0, or the number,
// from 1, of the first pivot that is not positive and finite; L is then unspecified.
template <class T>
[[nodiscard]] Index cholesky(Input<T> A, MatrixView<T> L);

// B = op(L)⁻¹ B
template <class T>
void solve_lower(Op op, Input<T> L, MatrixView<T> B);

// inverse = (L Lᵀ)⁻¹, exactly symmetric
template <class T>
void cho_inverse(Input<T> L, MatrixView<T> inverse);

}  // namespace psicore
