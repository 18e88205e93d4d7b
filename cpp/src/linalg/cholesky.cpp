// Cuts the work on one large triangle into tasks for the threads.
#include <optional>

#include "linalg/diagonal.hpp"
#include "linalg/solver.hpp"

namespace psicore {
namespace {

constexpr Index kBlock = 192;       // columns that the factorisation eliminates at a time
constexpr Index kShortColumn = 48;  // beyond this, a lone column is solved by rows of L

// Given the factor of a diagonal block, writes the columns of L below it and takes their product
// from the rest. Task t leaves the transpose of its rows in the t-th block of `panels`.
template <class T>
void eliminate(Input<T> A, MatrixView<T> L, MatrixView<T> panels) {
  const Index rest = L.rows - kBlock, tasks = ceil_div(rest, kTaskWidth);
  const auto for_panels = [&](double cost, const auto& body) {
    parallel_for({tasks, cost / 2}, [&](Index task, int) {
      const Index first = kBlock + task * kTaskWidth;
      body(first, panels.block(task * kBlock, 0, kBlock, smaller(kTaskWidth, L.rows - first)));
    });
  };
  for_panels(double(rest) * kBlock * kBlock, [&](Index first, MatrixView<T> X) {
    transpose(A.block(first, 0, X.cols, kBlock), X);
    PSICORE_DISPATCH(Triangles<T>::solve)(Form::lower, L.block(0, 0, kBlock, kBlock), X);
    transpose(X, L.block(first, 0, X.cols, kBlock));
    fill(L.block(0, first, kBlock, X.cols), 0);
  });
  for_panels(double(rest) * rest * kBlock, [&](Index first, MatrixView<T> X) {
    const Index height = L.rows - first;
    PSICORE_DISPATCH(Triangles<T>::subtract_lower_product)(A.block(first, first, height, X.cols),
                                                           L.block(first, 0, height, kBlock), X,
                                                           L.block(first, first, height, X.cols));
  });
}

}  // namespace

template <class T>
Index cholesky(Input<T> A, MatrixView<T> L) {
  const Index n = A.rows;
  std::optional<MatrixOf<T>> panels;
  if (n > kLargestBlock)
    panels.emplace(ceil_div(n - kBlock, kTaskWidth) * kBlock, kTaskWidth, Uninitialised{});
  for (Index done = 0;; done += kBlock) {
    const MatrixView<T> to = L.block(done, done, n - done, n - done);
    const Input<T> from = done == 0 ? A : to;
    const Index size = to.rows > kLargestBlock ? kBlock : to.rows;
    PSICORE_DISPATCH(Triangles<T>::factor)(from.block(0, 0, size, size),
                                           to.block(0, 0, size, size));
    if (const Index failed = first_bad_pivot(to.block(0, 0, size, size))) return done + failed;
    if (size == to.rows) return 0;
    eliminate(from, to, *panels);
  }
}

template <class T>
void solve_lower(Op op, Input<T> L, MatrixView<T> B) {
  const Index n = B.rows;
  if (B.cols <= 2 && n > kShortColumn) {
    const MatrixOf<T> columns(B.cols, n);
    transpose(B, columns);
    for (Index j = 0; j < B.cols; ++j)
      PSICORE_DISPATCH(Triangles<T>::solve_vector)(op, L, columns[j]);
    return transpose(columns, B);
  }
  const Solver<T> solver(op, L, B.cols);
  if (B.cols <= kTaskWidth && n <= kInCache) return solver.solve(B);

  const Job job{ceil_div(B.cols, kTaskWidth), 0.5 * n * n * B.cols};
  PerThread<MatrixOf<T>> workspaces(job);
  parallel_for(job, [&](Index task, int thread) {
    const Index first = task * kTaskWidth;
    const MatrixView<T> part = B.col_range(first, smaller(kTaskWidth, B.cols - first));
    if (n <= kInCache) return solver.solve(part);
    const MatrixView<T> X =
        workspaces.get(thread, n, smaller(kTaskWidth, B.cols)).col_range(0, part.cols);
    copy(part, X);
    solver.solve(X);
    copy(X, part);
  });
}

template <class T>
void cho_inverse(Input<T> L, MatrixView<T> inverse) {
  InversePanels<T> panels(L);
  parallel_for(panels.job, [&](Index task, int thread) {
    const MatrixView<T> X = panels.panel(task, thread);
    const Index first = task * panels.width;
    mirror_lower(X.row_range(0, X.cols));
    copy(X, inverse.block(first, first, X.rows, X.cols));
    transpose(X, inverse.block(first, first, X.cols, X.rows));
  });
}

#define PSICORE_INSTANTIATE(T)                            \
  template Index cholesky(Input<T>, MatrixView<T>);       \
  template void solve_lower(Op, Input<T>, MatrixView<T>); \
  template void cho_inverse(Input<T>, MatrixView<T>);
PSICORE_INSTANTIATE(float)
PSICORE_INSTANTIATE(double)

}  // namespace psicore
