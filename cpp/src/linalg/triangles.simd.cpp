// Vectors run across right-hand sides, so that a substitution is a matrix product with a short
// tail. The factorisation is one too: a panel of rows of A, transposed, is solved against the rows
// of L above it.
#include "linalg/triangles.hpp"

#include "linalg/pivots.hpp"
#include "linalg/registers.hpp"
#include "runtime/copies.hpp"

namespace psicore::PSICORE_ISA {
namespace {

constexpr int kHeight = native::kRegisters / 4, kVectors = 3;  // of a register tile

// A square of L this large stays in the second-level cache, and as many rows of a panel in the
// first.
constexpr Index kDepth = 168;

template <class T>
constexpr Index kPanelWidth = kVectors * kLanesOf<T>;

// x[i] = start[i] - Σk A(i, k) X[k]
template <Fetch kFetch = Fetch::nothing, int kRows, int N, bool kWhole, class T>
PSICORE_INLINE void reduce(Input<T> start, Strided<T> A, Input<T> X, Span<N, kWhole, T> span,
                           Vec<N, T> (&x)[kRows]) {
  PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) x[i] = T(0);
  add_combinations<kFetch>(A, X, X.rows, span, x);
  PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) x[i] = span.load(start[i]) - x[i];
}

// X = L⁻¹ X over one span. look_ahead(row) is called once a tile, to prefetch.
template <int N, bool kWhole, class T, class LookAhead>
[[gnu::noinline]] void substitute(Strided<T> L, MatrixView<T> X, Span<N, kWhole, T> span,
                                  LookAhead look_ahead) {
  for_groups<kHeight>(X.rows, [&]<int kRows>(Index row) PSICORE_LAMBDA {
    look_ahead(row);
    const Strided<T> corner = L.from(row, row);
    T scales[kRows];
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) scales[i] = reciprocal(corner(i, i));
    Vec<N, T> x[kRows];
    reduce(X.row_range(row, kRows), L.from(row), X.row_range(0, row), span, x);
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
      PSICORE_UNROLLED for (int k = 0; k < i; ++k) x[i] = mul_add(-corner(i, k), x[k], x[i]);
      x[i] *= scales[i];
      span.store(X[row + i], x[i]);
    }
  });
}

// C = start - A X over one span
template <int N, bool kWhole, class T>
[[gnu::noinline]] void subtract(Input<T> start, Strided<T> A, Input<T> X, MatrixView<T> C,
                                Span<N, kWhole, T> span) {
  for_groups<kHeight>(C.rows, [&]<int kRows>(Index row) PSICORE_LAMBDA {
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
      for (Index j = 0; j < span.count; j += 64 / sizeof(T))
        __builtin_prefetch(start[row + i] + span.start + j);
      __builtin_prefetch(start[row + i] + span.start + span.count - 1);
    }
    Vec<N, T> x[kRows];
    reduce<Fetch::next_rows>(start.row_range(row, kRows), A.from(row), X, span, x);
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) span.store(C[row + i], x[i]);
  });
}

// Calls finish(first, width) on panels of rows, each held transposed in `panel` up to its
// diagonal, and stores them in L. The narrow panel comes first, where there is least to do.
template <class T, class Finish>
PSICORE_INLINE void for_row_panels(Input<T> A, MatrixView<T> L, T* panel, const Finish& finish) {
  constexpr Index kWidth = kPanelWidth<T>;
  const Index n = A.rows;
  for (Index first = 0, width = (n - 1) % kWidth + 1; first < n; first += width, width = kWidth) {
    const Index end = first + width;
    if (width < kWidth) __builtin_memset(panel, 0, width * kWidth * sizeof(T));
    transpose_block(A.block(first, 0, width, end), MatrixView<T>{panel, end, width, kWidth});
    finish(first, width);
    transpose_block(Input<T>{panel, end, width, kWidth}, L.block(first, 0, width, end));
    for (Index i = first; i < end; ++i) __builtin_memset(L[i] + i + 1, 0, (n - i - 1) * sizeof(T));
  }
}

// Factors the square of a panel that lies on the diagonal, from row `first` on. The rows of L that
// it needs are the panel's own columns. Each vector's worth of rows leaves a narrower panel.
template <int N, class T>
PSICORE_INLINE void factor_corner(MatrixView<T> X, Index first, Index width, T* diagonal) {
  constexpr Index kStep = kLanesOf<T>;
  constexpr Span<N, true, T> kAll{0, N * kStep};
  const Strided<T> own{X.data, 1, X.stride};
  for_groups<kHeight>(smaller(width, kStep), [&]<int kRows>(Index lane) PSICORE_LAMBDA {
    const Index row = first + lane;
    Vec<N, T> x[kRows];
    reduce(X.row_range(row, kRows), own.from(lane), X.row_range(0, row), kAll, x);
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
      PSICORE_UNROLLED for (int k = 0; k < i; ++k) {
        x[i] = mul_add(-own(lane + i, row + k), x[k], x[i]);
      }
      x[i].store(X[row + i]);
      diagonal[lane + i] = sqrt(Vec<1, T>(own(lane + i, row + i))).part[0][0];
      x[i] *= 1 / diagonal[lane + i];
      x[i].store(X[row + i]);
    }
  });
  if constexpr (N > 1) {
    if (width > kStep)
      factor_corner<N - 1>(X.col_range(kStep, X.cols - kStep), first + kStep, width - kStep,
                           diagonal + kStep);
  }
}

template <bool kUpdate, class T>
void rotate(Input<T> L, Input<T> V, MatrixView<T> result, T* work) {
  using Row = Vec<kVectors, T>;
  using One = Vec<1, T>;
  const Index n = L.rows, k = V.cols;
  const MatrixView<T> X{work, n, Row::kSize, Row::kSize}, Vt{X[n], k, Row::kSize, Row::kSize};
  const MatrixView<T> rotations{Vt[k], n * k, 3, 3};
  for_row_panels(L, result, work, [&](Index first, Index width) PSICORE_LAMBDA {
    transpose_block(V.row_range(first, width), Vt);
    for (Index j = 0; j < first + width; ++j) {
      Row l = Row::load(X[j]);
      One pivot = j < first ? T(0) : X[j][j - first];
      for (Index r = 0; r < k; ++r) {
        T* saved = rotations[j * k + r];
        if (j >= first) {
          const auto [c, s, secant] = Rotation<kUpdate, One>::zeroing(pivot, Vt[r][j - first]);
          saved[0] = c.part[0][0], saved[1] = s.part[0][0], saved[2] = secant.part[0][0];
        }
        Row v = Row::load(Vt[r]);
        Rotation<kUpdate, Row>{saved[0], saved[1], saved[2]}.apply(l, v);
        v.store(Vt[r]);
      }
      l.store(X[j]);
      if (j >= first) X[j][j - first] = pivot.part[0][0];
    }
  });
}

}  // namespace

template <class T>
void Triangles<T>::factor(Input<T> A, Out L) {
  using Row = Vec<kVectors, T>;
  constexpr Span<kVectors, true, T> kAll{0, Row::kSize};
  alignas(64) T panel[kLargestBlock * Row::kSize];
  const Out X{panel, A.rows, Row::kSize, Row::kSize};
  for_row_panels(A, L, panel, [&](Index first, Index width) PSICORE_LAMBDA {
    const auto fetch_rows = [=](Index column) PSICORE_LAMBDA {
      for (Index i = first; i < first + Row::kSize; ++i) {
        __builtin_prefetch(A[i + Row::kSize] + column, 0, 2);
        // Tiles are half a line high, so every other one can ask for the zeros' end of the row.
        __builtin_prefetch(L[i] + (column / kHeight % 2 ? L.cols - column : column), 0, 2);
      }
    };
    substitute(Strided<T>{L.data, L.stride, 1}, X.row_range(0, first), kAll, fetch_rows);
    T diagonal[Row::kSize] = {};
    factor_corner<kVectors>(X, first, width, diagonal);
    for (Index lane = 0; lane < width; ++lane) X[first + lane][lane] = diagonal[lane];
  });
}

template <class T>
void Triangles<T>::solve(Form form, Input<T> given, Out B) {
  const Index n = given.rows, down = form == Form::transposed ? 1 : given.stride,
              across = form == Form::transposed ? given.stride : 1;
  if (n == 0) return;
  // An upper triangle is a lower one, when the rows and columns are counted from the end.
  const bool lower = form == Form::lower;
  const Strided<T> L = lower ? Strided<T>{given.data, down, across}
                             : Strided<T>{given[n - 1] + n - 1, -down, -across};
  const Out X = lower ? B : Out{B[n - 1], n, B.cols, -B.stride};
  for (Index k = 0; k < n; k += kDepth) {
    const Out solved = X.row_range(k, smaller(kDepth, n - k));
    for_spans<kVectors, T>(B.cols, [&](auto span) PSICORE_LAMBDA {
      substitute(L.from(k, k), solved, span, [](Index) {});
    });
    for (Index i = k + kDepth; i < n; i += kDepth) {
      const Out rest = X.row_range(i, smaller(kDepth, n - i));
      for_spans<kVectors, T>(B.cols, [&](auto span) PSICORE_LAMBDA {
        subtract(rest, L.from(i, k), solved, rest, span);
      });
    }
  }
}

template <class T>
void Triangles<T>::solve_vector(Op op, Input<T> L, T* b) {
  for_groups<4>(L.rows, [&]<int kRows>(Index done) PSICORE_LAMBDA {
    const Index row = op == Op::plain ? done : L.rows - done - kRows;
    const Input<T> rows = L.row_range(row, kRows), corner = L.block(row, row, kRows, kRows);
    T x[kRows];
    if (op == Op::plain) {
      Vec<1, T> dots[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) dots[i] = T(0);
      for_spans<1, T>(row, [&](auto span) PSICORE_LAMBDA {
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
          dots[i] = mul_add(span.load(rows[i]), span.load(b), dots[i]);
        }
      });
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        x[i] = b[row + i] - dots[i].sum();
        PSICORE_UNROLLED for (int k = 0; k < i; ++k) x[i] -= corner[i][k] * x[k];
        b[row + i] = x[i] *= reciprocal(corner[i][i]);
      }
    } else {
      PSICORE_UNROLLED for (int i = kRows - 1; i >= 0; --i) {
        x[i] = b[row + i];
        PSICORE_UNROLLED for (int k = kRows - 1; k > i; --k) x[i] -= corner[k][i] * x[k];
        b[row + i] = x[i] *= reciprocal(corner[i][i]);
      }
      for_spans<1, T>(row, [&](auto span) PSICORE_LAMBDA {
        auto rest = span.load(b);
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
          rest = mul_add(-x[i], span.load(rows[i]), rest);
        }
        span.store(b, rest);
      });
    }
  });
}

template <class T>
void Triangles<T>::subtract_lower_product(Input<T> start, Input<T> A, Input<T> X, Out C) {
  for (Index i = 0; i < C.rows; i += kDepth) {
    const Index end = smaller(i + kDepth, C.rows);
    for_spans<kVectors, T>(smaller(C.cols, end), [&](auto span) PSICORE_LAMBDA {
      const Index top = span.start > i ? span.start : i;
      subtract(start.row_range(top, end - top), Strided<T>{A[top], A.stride, 1}, X,
               C.row_range(top, end - top), span);
    });
  }
}

template <class T>
void Triangles<T>::update(T sign, Input<T> L, Input<T> V, Out result, T* work) {
  (sign > 0 ? rotate<true, T> : rotate<false, T>)(L, V, result, work);
}

template struct Triangles<float>;
template struct Triangles<double>;

}  // namespace psicore::PSICORE_ISA
