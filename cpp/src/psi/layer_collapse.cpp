// The middle stage of a Layer. For a pattern with N rows and D columns, and β = 1 / noise:
//
//   A = W Wᵀ + L⁻¹ C L⁻ᵀ,   B = I + β A,   V = β B⁻¹ W Y
//   F = -½ N D log(2π noise) - ½ D log|B| - ½ β (Σ Y² - tr(Vᵀ W Y)) - ½ β D (Σ psi0 - tr A)
//   dF/dA = ½ β S,   S = D (I - B⁻¹) - V Vᵀ
#include <cmath>
#include <numbers>

#include "psi/layouts.hpp"
#include "psicore/errors.hpp"
#include "psicore/kernels.hpp"
#include "runtime/parallel.hpp"

namespace psicore {
namespace {

double trace(ConstView A) {
  double total = 0;
  for (Index i = 0; i < A.rows; ++i) total += A[i][i];
  return total;
}

// For a symmetric S: half = op(L)⁻¹ S and both = op(L)⁻¹ S op(L)⁻ᵀ. `half` holds S on entry.
void solve_both_sides(Op op, ConstView L, View half, View both) {
  solve_lower(op, L, half);
  transpose(half, both);
  solve_lower(op, L, both);
}

// Writes the pattern's cotangents. Adds Lᵀ (dF/dKuu) L to `whitened_dK`.
Collapsed collapse_pattern(const Sums<const double>& sums, const Patterns& patterns, Index pattern,
                           ConstView L, double noise, const Cotangents<double>& cotangents,
                           View whitened_dK) {
  const std::vector<Index>& columns = patterns.columns(pattern);
  const Index M = L.rows, width = columns.size();
  const double N = sums.rows[pattern][0], D = width + patterns.zero_columns(), beta = 1 / noise;
  const auto own = [&](auto stack) { return stack.row_range(pattern * M, M); };
  Matrix A(M, M), S(M, M), solved(M, M + width);
  const View factor = own(cotangents.factors);

  copy(own(sums.C), S);
  mirror_lower(S);
  solve_both_sides(Op::plain, L, S, A);
  for (Index i = 0; i < M; ++i) {
    for (Index j = 0; j <= i; ++j) {
      A[i][j] = A[j][i] = own(sums.WW)[i][j] + (A[i][j] + A[j][i]) / 2;
    }
  }

  assign(factor, [&](Index i, Index j) { return beta * A[i][j]; });
  for (Index i = 0; i < M; ++i) factor[i][i] += 1;
  if (cholesky(factor, factor)) {
    throw NotPositiveDefinite(
        "the posterior precision is lost to rounding: noise is too small for these inputs at this "
        "jitter; raise either");
  }

  const View inverse = solved.col_range(0, M), V = solved.col_range(M, width);
  for (Index i = 0; i < M; ++i) inverse[i][i] = 1;
  assign(V, [&](Index m, Index d) { return beta * sums.WY[m][columns[d]]; });
  solve_lower(Op::plain, factor, solved);
  double misfit = 0;  // β (Σ Y² - tr(Vᵀ W Y)), a column at a time to keep its digits
  for (Index d = 0; d < width; ++d) {
    double explained = 0;
    for (Index m = 0; m < M; ++m) explained += V[m][d] * V[m][d];
    misfit += beta * sums.squares[0][columns[d]] - explained;
  }
  solve_lower(Op::transposed, factor, solved);

  double half_logdet = 0;
  for (Index i = 0; i < M; ++i) half_logdet += std::log(factor[i][i]);
  const double penalties = misfit + beta * D * (sums.psi0[pattern][0] - trace(A));
  const double value =
      -(N * D * std::log(2 * std::numbers::pi * noise) + penalties) / 2 - D * half_logdet;

  assign(S, [&](Index i, Index j) { return -D * inverse[i][j]; });
  for (Index i = 0; i < M; ++i) S[i][i] += D;
  add_row_products(-1, V, V, S, Part::lower);
  mirror_lower(S);
  const double dnoise = beta / 2 * (penalties + trace(S) - N * D);
  assign(whitened_dK,
         [&](Index i, Index j) { return whitened_dK[i][j] + (S[i][j] - beta * D * A[i][j]) / 2; });

  const View H = own(cotangents.H), dC = own(cotangents.C);
  assign(S, [&](Index i, Index j) { return beta * S[i][j]; });
  solve_both_sides(Op::transposed, L, S, A);
  copy(S, H);
  assign(dC, [&](Index i, Index j) { return (A[i][j] + A[j][i]) / 4; });
  cotangents.psi0[pattern][0] = -beta * D / 2;
  for (Index m = 0; m < M; ++m) {
    for (Index d = 0; d < width; ++d) cotangents.alpha[m][columns[d]] = V[m][d];
  }
  return {value, dnoise};
}

}  // namespace

Collapsed Layer::collapse(const double* flat_sums, double noise, double* flat_cotangents,
                          SharedGradient shared) const {
  const Index M = Z_.rows, P = patterns_.size();
  const Sums<const double> sums(*this, flat_sums);
  const Cotangents<double> cotangents(*this, flat_cotangents);

  std::vector<double> total(2 + M * M);  // the value, dnoise, and Lᵀ (dF/dKuu) L
  parallel_sum(
      {P, 4.0 * P * M * M * M}, total.size(), total.data(), [&](Index p, int, double* part) {
        const Collapsed share =
            collapse_pattern(sums, patterns_, p, L_, noise, cotangents, {part + 2, M, M, M});
        part[0] = share.value;
        part[1] = share.dnoise;
      });
  cotangents.precision[0][0] = 1 / noise;
  solve_lower(Op::transposed, L_, cotangents.alpha);

  Matrix dK(M, M);
  solve_both_sides(Op::transposed, L_, View{total.data() + 2, M, M, M}, dK);
  const double via_jitter = jitter_ * trace(dK) / M;
  for (Index m = 0; m < M; ++m) dK[m][m] += via_jitter;
  kernel_matrix_vjp(kernel_, dK, Pairs(Z_), shared.Z, shared.Z, shared.parameters);
  return {total[0], total[1]};
}

}  // namespace psicore
