// Solves with one large triangle for many columns, and its inverse as panels of such columns.
#pragma once

#include <algorithm>
#include <optional>

#include "linalg/triangles.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {

constexpr Index kTaskWidth = 96;  // right-hand sides in a task
constexpr Index kInCache = 168;   // rows up to which a solve needs no packed copies

// op(L), for solves with so many columns in all. Walking down the columns of a large L is slow, so
// many columns get a transposed copy: in the upper triangle of `spare`, which may be L, or else in
// memory of its own.
template <class T>
class Solver {
 public:
  Solver(Op op, Input<T> L, Index columns, MatrixView<T> spare = {})
      : form_(op == Op::plain ? Form::lower : Form::transposed), triangle_(L) {
    if (op == Op::plain || L.rows <= kInCache || columns < kPanelMultiple<T>) return;
    const MatrixView<T> upper =
        spare.data ? spare : storage_.emplace(L.rows, L.rows, Uninitialised{});
    parallel_for({ceil_div(L.rows, kTaskWidth), 8.0 * L.rows * L.rows}, [&](Index task, int) {
      const Index j = task * kTaskWidth, width = smaller(kTaskWidth, L.rows - j), end = j + width;
      if (upper.data != L.data) copy(L.block(j, j, width, width), upper.block(j, j, width, width));
      mirror_lower(upper.block(j, j, width, width));
      transpose(L.block(end, j, L.rows - end, width), upper.block(j, end, width, L.rows - end));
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

// Columns of (L Lᵀ)⁻¹ from the diagonal down, which need only the triangle that starts there.
template <class T>
class InversePanels {
 public:
  // Wider panels reuse more of L, and waste more work on their corner.
  explicit InversePanels(Input<T> L, MatrixView<T> spare = {})
      : n(L.rows),
        width(std::clamp(round_up(n / 32, kPanelMultiple<T>), kPanelMultiple<T>, kTaskWidth)),
        job{ceil_div(n, width), double(n) * n * n / 3},
        forward_(Op::plain, L, n),
        backward_(Op::transposed, L, n, spare) {}

  // The panel that starts at row and column task * width. It lasts until the thread's next call.
  MatrixView<T> panel(Index task, int thread) {
    const Index size = n - task * width;
    const MatrixView<T> X =
        workspaces_.get(thread, n, width, Uninitialised{}).block(0, 0, size, smaller(width, size));
    fill(X, 0);
    for (Index i = 0; i < X.cols; ++i) X[i][i] = 1;
    forward_.solve(X);
    backward_.solve(X);
    return X;
  }

  const Index n, width;
  const Job job;

 private:
  const Solver<T> forward_, backward_;
  PerThread<MatrixOf<T>> workspaces_{job};
};

}  // namespace psicore
