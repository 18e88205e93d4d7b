#include <cmath>

#include "check.hpp"
#include "psicore/linalg.hpp"

namespace psicore::tests {
namespace {

constexpr Index kSizes[] = {0, 1, 2, 5, 8, 13, 35, 101, 301};

// Whether A[i][j] is Σk term(i, j, k), for k < depth.
template <class Term>
bool is_sum(ConstView A, Index depth, const Term& term, Part part = Part::all) {
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = 0; j < (part == Part::lower ? std::min(i + 1, A.cols) : A.cols); ++j) {
      double sum = 0;
      for (Index k = 0; k < depth; ++k) sum += term(i, j, k);
      if (!(std::abs(sum - A[i][j]) < 1e-11)) return false;
    }
  }
  return true;
}

TEST(products_match_plain_loops) {
  for (const Index m : kSizes) {
    for (const Index n : kSizes) {
      for (const Index depth : kSizes) {
        const RandomMatrix A(m, depth), At(depth, m), B(depth, n), Bt(n, depth);
        RandomMatrix C(m, n);
        multiply(Op::plain, A, B, Write::assign, C);
        multiply(Op::transposed, At, B, Write::add, C);
        add_row_products(-2, A, Bt, C, Part::all);
        const auto all = [&](Index i, Index j, Index k) {
          return (A[i][k] + At[k][i]) * B[k][j] - 2 * A[i][k] * Bt[j][k];
        };
        CHECK(is_sum(C, depth, all));
        add_row_products(2, A, Bt, C, Part::lower);
        const auto rest = [&](Index i, Index j, Index k) { return (A[i][k] + At[k][i]) * B[k][j]; };
        CHECK(is_sum(C, depth, rest, Part::lower));
      }
    }
  }
}

TEST(the_factor_and_its_solves_give_back_their_inputs) {
  for (const Index n : kSizes) {
    RandomMatrix A(n, n);
    for (Index i = 0; i < n; ++i) A[i][i] += n + 1;
    Matrix L(n, n);
    CHECK(cholesky(A, L) == 0);
    CHECK(is_sum(A, n, [&](Index i, Index j, Index k) { return L[i][k] * L[j][k]; }, Part::lower));
    for (const Index width : kSizes) {
      for (const Op op : {Op::plain, Op::transposed}) {
        const RandomMatrix B(n, width);
        Matrix X(n, width);
        copy(B, X);
        solve_lower(op, L, X);
        CHECK(is_sum(B, n, [&](Index i, Index j, Index k) {
          return (op == Op::plain ? L[i][k] : L[k][i]) * X[k][j];
        }));
      }
    }
  }
}

TEST(cholesky_names_the_pivot_that_fails) {
  for (const double bad : {0.0, -1.0, double(NAN), double(INFINITY)}) {
    Matrix A(20, 20);
    for (Index i = 0; i < 20; ++i) A[i][i] = i == 13 ? bad : 1;
    CHECK(cholesky(A, A) == 14);
  }
}

}  // namespace
}  // namespace psicore::tests
