// Shares a stack among the threads, and picks the method for its size.
#include "psicore/batched.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "linalg/diagonal.hpp"
#include "linalg/lanes.hpp"
#include "linalg/triangles.hpp"
#include "psicore/special.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

constexpr Index kTaskEntries = 1 << 15;  // they are still in cache when they are checked
constexpr Index kMostLanes = 16;
constexpr double kEntryCost = 8;      // moving a number through memory, in multiply-adds
constexpr Index kSharedColumns = 96;  // solved together where matrices share their factor

// The most rows at which one matrix to a lane is the faster way, as measured with AVX2.
constexpr Index kLaneRows = 63, kLaneRowsForUpdates = 127, kLaneRowsForOnePass = 30;
constexpr Index kLaneColumns = 7;  // of B or V; more fill a vector by themselves

// One or two matrices leave most lanes idle, which only tiny ones can afford.
bool suits_lanes(Index count, Index n, Index most_rows = kLaneRows) {
  return n <= (count > 2 ? most_rows : 10);
}

// Whether body(range) holds on all the ranges that cover [0, count). Each matrix has n x n
// entries and a cost of `work`, memory included.
template <class Body>
bool for_ranges(Index count, Index n, bool in_lanes, double work, const Body& body,
                Index shortest = 1) {
  Index length = std::max(shortest, kTaskEntries / (n * n + 1));
  if (in_lanes) length = round_up(length, kMostLanes);
  if (count <= length) return count == 0 || body(Range{0, count});
  // A few large matrices take turns, each on all threads.
  const bool in_turn = n > kLargestBlock && count < 2 * max_threads();
  std::atomic<bool> well = true;
  parallel_for({ceil_div(count, length), in_turn ? 0 : count * work}, [&](Index task, int) {
    if (!body(Range{task * length, smaller(count, (task + 1) * length)})) well = false;
  });
  return well;
}

template <class T>
bool all_finite(const T* values, Index count) {
  return PSICORE_DISPATCH(Lanes<T>::all_finite)(values, count);
}

template <class T>
bool all_finite(Range range, Stack<T> stack) {
  return all_finite(stack[range.first].data, (range.end - range.first) * stack.rows * stack.cols);
}

// Given the pivots that failed, blames NaN or infinity where there is any, and voids the factors.
template <class T>
bool report(Range range, Stack<const T> A, Stack<const T> V, Stack<T> L, int* status) {
  bool well = true;
  for (Index i = range.first; i < range.end; ++i) {
    if (status[i] == 0) continue;
    well = false;
    fill(L[i], NAN);
    for (Index row = A.rows - 1; row >= 0; --row) {
      if (!all_finite(A[i][row], row + 1) || !all_finite(V[i][row], V.cols))
        status[i] = -int(row + 1);
    }
  }
  return well;
}

template <class T>
void solve_one(Solve kind, Input<T> L, MatrixView<T> X) {
  for (const Op op : {Op::plain, Op::transposed}) {
    if (kind == (op == Op::plain ? Solve::transposed : Solve::plain)) continue;
    X.stride == 1 ? PSICORE_DISPATCH(Triangles<T>::solve_vector)(op, L, X.data)
                  : solve_lower(op, L, X);
  }
}

// Solves for `width` columns of each matrix in the range: read(i, X) writes them, and write(i, X)
// gets the solution. Neighbours that share a factor are solved side by side.
template <class T, class Read, class Write>
void solve_runs(Range range, Solve kind, Stack<const T> L, Index width, const Read& read,
                const Write& write) {
  const Index n = L.rows, longest = smaller(range.end - range.first, kSharedColumns / width);
  std::vector<T> storage(n * padded_stride<T>(longest * width));
  for (Index first = range.first, run; first < range.end; first += run) {
    for (run = 1;
         run < smaller(longest, range.end - first) && L[first + run].data == L[first].data;)
      ++run;
    const Index columns = run * width;
    const MatrixView<T> X{storage.data(), n, columns, columns == 1 ? 1 : padded_stride<T>(columns)};
    for (Index i = 0; i < run; ++i) read(first + i, X.col_range(i * width, width));
    solve_one(kind, L[first], X);
    for (Index i = 0; i < run; ++i) write(first + i, X.col_range(i * width, width));
  }
}

template <class T>
Index shortest_range(Stack<const T> L, Index width) {
  return L.step == 0 || L.picks ? ceil_div(kSharedColumns, width) : 1;
}

// A few columns at a time, where a call to copy each row would cost more than the row
template <class T>
void copy_columns(Input<T> from, MatrixView<T> to) {
  for (Index j = 0; j < from.cols; ++j) {
    for (Index i = 0; i < from.rows; ++i) to[i][j] = from[i][j];
  }
}

}  // namespace

template <class T>
bool Batched<T>::cholesky(Index count, In A, Out L, int* status) {
  const Index n = A.rows;
  const bool in_lanes = suits_lanes(count, n);
  return for_ranges(count, n, in_lanes, (n / 6.0 + kEntryCost) * n * n, [&](Range range) {
    if (in_lanes) PSICORE_DISPATCH(Lanes<T>::factor)(range, A, L);
    for (Index i = range.first; i < range.end; ++i) {
      status[i] = int(in_lanes ? first_bad_pivot(L[i]) : psicore::cholesky(A[i], L[i]));
    }
    return report(range, A, {A.data, n, 0}, L, status);
  });
}

template <class T>
bool Batched<T>::update(Index count, T sign, In L, In V, Out result, int* status) {
  const Index n = L.rows;
  const bool in_lanes = suits_lanes(count, n, kLaneRowsForUpdates) && V.cols <= kLaneColumns;
  return for_ranges(count, n, in_lanes, (2.0 * V.cols + kEntryCost) * n * n, [&](Range range) {
    std::vector<T> work(in_lanes ? 0 : update_work_size<T>(n, V.cols));
    if (in_lanes) PSICORE_DISPATCH(Lanes<T>::update)(range, sign, L, V, result);
    for (Index i = range.first; i < range.end; ++i) {
      if (!in_lanes)
        PSICORE_DISPATCH(Triangles<T>::update)(sign, L[i], V[i], result[i], work.data());
      status[i] = int(first_bad_pivot(result[i]));
    }
    return report(range, L, V, result, status);
  });
}

template <class T>
bool Batched<T>::solve(Index count, Solve kind, In L, In B, Out X) {
  const Index n = L.rows, width = B.cols;
  if (n == 0 || width == 0) return true;
  const bool one_pass = width == 1 && kind != Solve::both && L.step != 0;
  const bool in_lanes =
      width <= kLaneColumns && suits_lanes(count, n, one_pass ? kLaneRowsForOnePass : kLaneRows);
  const auto solve_range = [&](Range range) {
    if (width > kLaneColumns) {
      for (Index i = range.first; i < range.end; ++i) {
        std::copy_n(B[i].data, n * width, X[i].data);
        solve_one(kind, L[i], X[i]);
      }
    } else if (!in_lanes) {
      const auto read = [&](Index i, MatrixView<T> to) { copy_columns(B[i], to); };
      solve_runs(range, kind, L, width, read,
                 [&](Index i, MatrixView<T> x) { copy_columns(x, X[i]); });
    } else {
      PSICORE_DISPATCH(Lanes<T>::solve)(range, kind, L, B, X);
    }
    return all_finite(range, X);
  };
  return for_ranges(count, n, in_lanes, (n + kEntryCost) * n * width + kEntryCost / 2 * n * n,
                    solve_range, shortest_range(L, width));
}

template <class T>
bool Batched<T>::inverse(Index count, In L, Out result) {
  const Index n = L.rows;
  const bool in_lanes = suits_lanes(count, n);
  return for_ranges(count, n, in_lanes, (n / 3.0 + kEntryCost) * n * n, [&](Range range) {
    if (in_lanes) PSICORE_DISPATCH(Lanes<T>::inverse)(range, L, result);
    for (Index i = range.first; !in_lanes && i < range.end; ++i) cho_inverse(L[i], result[i]);
    return all_finite(range, result);
  });
}

template <class T>
bool Batched<T>::logdet(Index count, In L, T* result) {
  const Index n = L.rows, step = L.cols == 1 ? 1 : n + 1;
  const auto sum_range = [&](Range range) {
    const Index size = (range.end - range.first) * n;
    const std::unique_ptr<double[]> logs(new double[size]);
    for (Index i = range.first, at = 0; i < range.end; ++i) {
      const T* pivots = L[i].data;
      for (Index k = 0; k < n; ++k) logs[at++] = std::abs(pivots[k * step]);
    }
    const special::Sequence<const double> pivots{logs.get()};
    special::evaluate(special::Function::logarithm, size, &pivots, {logs.get()});
    for (Index i = range.first; i < range.end; ++i) {
      const double* own = logs.get() + (i - range.first) * n;
      result[i] = T(2 * std::reduce(own, own + n));
    }
    return all_finite(range, Out{result, 1, 1});
  };
  return for_ranges(count, Index(std::sqrt(8.0 * n)), false, 100.0 * n, sum_range);
}

template <class T>
bool Batched<T>::squared_mahalanobis(Index count, In L, In x, In mean, T* result) {
  const Index n = L.rows;
  const auto read = [&](Index i, MatrixView<T> to) {
    const T *point = x[i].data, *centre = mean[i].data;
    for (Index k = 0; k < n; ++k) *to[k] = point[k] - centre[k];
  };
  const auto write = [&](Index i, MatrixView<T> z) {
    double total = 0;
    for (Index k = 0; k < n; ++k) total += double(*z[k]) * *z[k];
    result[i] = T(total);
  };
  const bool in_lanes = suits_lanes(count, n, L.step == 0 ? kLaneRows : kLaneRowsForOnePass);
  const auto measure_range = [&](Range range) {
    if (in_lanes) {
      PSICORE_DISPATCH(Lanes<T>::squared_mahalanobis)(range, L, x, mean, result);
    } else {
      solve_runs(range, Solve::plain, L, 1, read, write);
    }
    return all_finite(range, Out{result, 1, 1});
  };
  return for_ranges(count, n, in_lanes, (1 + kEntryCost) / 2 * n * n + 2 * kEntryCost * n,
                    measure_range, shortest_range(L, 1));
}

void lower_products(Index count, double scale, Stack<const double> U, Stack<const double> V,
                    Stack<double> result) {
  const Index n = U.rows;
  for_ranges(count, n, false, (U.cols / 2.0 + kEntryCost) * n * n, [&](Range range) {
    for (Index i = range.first; i < range.end; ++i) {
      const View out = result[i];
      std::fill_n(out.data, n * n, 0.0);
      add_row_products(scale, U[i], V[i], out, Part::lower);
      for (Index row = 0; row < n; ++row) std::fill(out[row] + row + 1, out[row] + n, 0.0);
    }
    return true;
  });
}

template struct Batched<float>;
template struct Batched<double>;

}  // namespace psicore
