// Cuts the work on one large triangle into tasks for the threads.
#include <algorithm>
#include <optional>

#include "linalg/diagonal.hpp"
#include "linalg/triangles.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kBlock = 192;       // columns that the factorisation eliminates at a time
constexpr Index kTaskWidth = 96;    // right-hand sides in a task
constexpr Index kInCache = 168;     // rows up to which a solve needs no packed copies
constexpr Index kShortColumn = 48;  // beyond this, a lone column is solved by rows of L

// op(L), for solves with so many columns in all. Walking down the columns of a large L is slow, so
// many columns get a transposed copy.
template <class T>
class Solver {
 public:
  Solver(Op op, Input<T> L, Index columns)
      : form_(op == Op::plain ? Form::lower : Form::transposed), triangle_(L) {
    if (op == Op::plain || L.rows <= kInCache || columns < kPanelMultiple<T>) return;
    const MatrixView<T> upper = storage_.emplace(L.rows, L.rows, Uninitialised{});
    parallel_for({ceil_div(L.rows, kTaskWidth), 8.0 * L.rows * L.rows}, [&](Index task, int) {
      const Index j = task * kTaskWidth, width = smaller(kTaskWidth, L.rows - j);
      transpose(L.block(j, j, L.rows - j, width), upper.block(j, j, width, L.rows - j));
    });
    form_ = Form::upper;
    triangle_ = upper;
  }

  // With the trailing part of the triangle that has as many rows as X
  void solve(MatrixView<T> X) const {
    const Index first = triangle_.rows - X.rows;
    PSICORE_DISPATCH(Triangles<T>::solve)(form_, triangle_.block(first, first, X.rows, X.rows), X);
  }

 private:
  Form form_;
  Input<T> triangle_;
  std::optional<MatrixOf<T>> storage_;
};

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

// From the diagonal down, columns of the inverse need only the triangle that starts there.
template <class T>
void cho_inverse(Input<T> L, MatrixView<T> inverse) {
  const Index n = L.rows;
  const Solver<T> forward(Op::plain, L, n), backward(Op::transposed, L, n);
  // Wider panels reuse more of L, and waste more work on their corner.
  const Index width =
      std::clamp(round_up(n / 32, kPanelMultiple<T>), kPanelMultiple<T>, kTaskWidth);
  const Job job{ceil_div(n, width), double(n) * n * n / 3};
  PerThread<MatrixOf<T>> workspaces(job);
  parallel_for(job, [&](Index task, int thread) {
    const Index first = task * width, size = n - first, count = smaller(width, size);
    const MatrixView<T> X = workspaces.get(thread, n, width).block(0, 0, size, count);
    fill(X, 0);
    for (Index i = 0; i < count; ++i) X[i][i] = 1;
    forward.solve(X);
    backward.solve(X);
    mirror_lower(X.row_range(0, count));
    copy(X, inverse.block(first, first, size, count));
    transpose(X, inverse.block(first, first, count, size));
  });
}

#define PSICORE_INSTANTIATE(T)                            \
  template Index cholesky(Input<T>, MatrixView<T>);       \
  template void solve_lower(Op, Input<T>, MatrixView<T>); \
  template void cho_inverse(Input<T>, MatrixView<T>);
PSICORE_INSTANTIATE(float)
PSICORE_INSTANTIATE(double)

}  // namespace psicore
