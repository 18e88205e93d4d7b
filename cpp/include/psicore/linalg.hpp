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

// B = op(L)⁻¹ B. Only the lower triangle of L is read.
void solve_lower(Op op, ConstView L, View B);

// Replaces the lower triangle of A with L, where L Lᵀ = A, and zeroes the upper one.
// Returns 0, or the number, from 1, of the first pivot that is not positive and finite.
[[nodiscard]] Index cholesky(View A);

}  // namespace psicore
