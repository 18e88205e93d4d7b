#include "linalg/lanes.hpp"

#include "linalg/pivots.hpp"
#include "simd/transpose.hpp"

namespace psicore::PSICORE_ISA {
namespace {

constexpr int kChains = 4;  // independent sums, to hide the latency of a multiply-add

// Asks for a later group of matrices, if they are too small for prefetch_part to be in time.
// That starts only once the stack proves too long for the cache.
template <class T>
PSICORE_INLINE void prefetch_ahead(Stack<T> stack, Range range) {
  constexpr Index kAhead = 16384 / sizeof(T), kCached = 32 * kAhead;
  const Index size = kLanesOf<T> * stack.step;
  if (size > kAhead || range.first * stack.step < kCached) return;
  const T* start = stack[range.first].data + kAhead;
  for (Index i = 0; i < size; i += 64 / sizeof(T)) __builtin_prefetch(start + i);
}

// A matrix whose entries are vectors: lane l belongs to matrix first + l of a stack.
template <class T>
class Interleaved {
 public:
  using V = Vec<1, T>;

  PSICORE_INLINE Interleaved(Index rows, Index cols) : cols_(cols), entries_(new V[rows * cols]) {}
  Interleaved(const Interleaved&) = delete;
  PSICORE_INLINE ~Interleaved() { delete[] entries_; }

  PSICORE_INLINE V* operator[](Index i) { return entries_ + i * cols_; }

  // Spare lanes repeat the last matrix. A matrix that all share is loaded once, and stays as the
  // caller left it; the result tells whether anything was loaded.
  PSICORE_INLINE bool load(Stack<const T> stack, Range range, bool reuse = false) {
    if (reuse && loaded_ && stack.step == 0) return false;
    prefetch_ahead(stack, range);
    const Rows<const T> matrices(stack, range);
    copy_transposed<T>(matrices.rows, V::kSize, stack.rows * cols_, as_rows());
    return loaded_ = true;
  }
  PSICORE_INLINE void store(Stack<T> stack, Range range) {
    prefetch_ahead(stack, range);
    const Rows<T> matrices(stack, range);
    copy_transposed<T>(as_rows(), stack.rows * cols_, V::kSize, matrices.rows);
  }

 private:
  template <class U>
  struct Rows {
    U* rows[V::kSize];

    PSICORE_INLINE Rows(Stack<U> stack, Range range) {
      PSICORE_UNROLLED for (int l = 0; l < V::kSize; ++l) {
        rows[l] = stack[smaller(range.first + l, range.end - 1)].data;
      }
    }
  };

  PSICORE_INLINE MatrixView<T> as_rows() {
    return {reinterpret_cast<T*>(entries_), 0, V::kSize, V::kSize};
  }

  Index cols_;
  V* entries_;
  bool loaded_ = false;
};

// Asks for the next group's matrices a part at a time, so that they arrive while this one is worked
// on.
template <class T>
PSICORE_INLINE void prefetch_part(Stack<T> stack, Range range, Index part) {
  const Index next = range.first + kLanesOf<T>, size = kLanesOf<T> * stack.cols;
  if (next >= range.end) return;
  const T* start = stack[next].data + part * size;
  for (Index i = 0; i < size; i += 64 / sizeof(T)) __builtin_prefetch(start + i, 0, 2);
}

// A factor with the reciprocals of its diagonal in place of it
template <class T>
struct Factor : Interleaved<T> {
  using V = Vec<1, T>;
  Stack<const T> stack;

  PSICORE_INLINE explicit Factor(Stack<const T> L) : Interleaved<T>(L.rows, L.cols), stack(L) {}

  PSICORE_INLINE void load(Range range) {
    if (!Interleaved<T>::load(stack, range, true)) return;
    for (Index i = 0; i < stack.rows; ++i) (*this)[i][i] = reciprocal((*this)[i][i]);
  }

  // x = op(L)⁻¹ x, for the triangle and the entries x[i step] from row `first` on
  void solve(Solve kind, V* x, Index step, Index first = 0) {
    const Index n = stack.rows;
    if (kind != Solve::transposed)
      substitute((*this)[first] + first, n, 1, x + first * step, step, n - first);
    if (kind != Solve::plain)
      substitute((*this)[n - 1] + n - 1, -1, -n, x + (n - 1) * step, -step, n - first);
  }

 private:
  PSICORE_INLINE static void substitute(const V* L, Index down, Index across, V* x, Index step,
                                        Index n) {
    for_groups<kChains>(n, [&]<int kRows>(Index row) PSICORE_LAMBDA {
      const auto at = [&](int i, Index k)
                          PSICORE_LAMBDA { return L[(row + i) * down + k * across]; };
      V sums[kRows];
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) sums[i] = x[(row + i) * step];
      for (Index k = 0; k < row; ++k) {
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
          sums[i] = mul_add(-at(i, k), x[k * step], sums[i]);
        }
      }
      PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
        PSICORE_UNROLLED for (int k = 0; k < i; ++k) {
          sums[i] = mul_add(-at(i, row + k), sums[k], sums[i]);
        }
        x[(row + i) * step] = sums[i] *= at(i, row + i);
      }
    });
  }
};

template <bool kUpdate, class T>
void rotate(Range range, Stack<const T> factors, Stack<const T> vectors, Stack<T> result) {
  const Index n = factors.rows;
  Interleaved<T> L(n, n);
  Interleaved<T> V(n, vectors.cols);
  for (; range.first < range.end; range.first += kLanesOf<T>) {
    L.load(factors, range);
    V.load(vectors, range);
    for (Index j = 0; j < n; ++j) {
      prefetch_part(factors, range, j);
      for (Index r = 0; r < vectors.cols; ++r) {
        const auto rotation = Rotation<kUpdate, Vec<1, T>>::zeroing(L[j][j], V[j][r]);
        for (Index i = j + 1; i < n; ++i) rotation.apply(L[i][j], V[i][r]);
      }
      for (Index k = j + 1; k < n; ++k) L[j][k] = T(0);
    }
    L.store(result, range);
  }
}

}  // namespace

template <class T>
void Lanes<T>::factor(Range range, In A, Out result) {
  using V = Vec<1, T>;
  const Index n = A.rows;
  Interleaved<T> L(n, n);
  for (; range.first < range.end; range.first += V::kSize) {
    L.load(A, range);
    for (Index j = 0; j < n; ++j) {
      prefetch_part(A, range, j);
      prefetch_part(result, range, j);
      V scale = T(0);
      const auto reduce_rows = [&]<int kRows>(Index row) PSICORE_LAMBDA {
        V sums[kRows];
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) sums[i] = L[row + i][j];
        for (Index k = 0; k < j; ++k) {
          PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
            sums[i] = mul_add(-L[row + i][k], L[j][k], sums[i]);
          }
        }
        if (row == j) {
          L[j][j] = sqrt(sums[0]);
          scale = T(1) / L[j][j];
        }
        PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) {
          if (i == 0 && row == j) continue;
          L[row + i][j] = sums[i] * scale;
          L[j][row + i] = T(0);
        }
      };
      for_groups<kChains>(n, reduce_rows, j);
    }
    L.store(result, range);
  }
}

template <class T>
void Lanes<T>::update(Range range, T sign, In L, In V, Out result) {
  (sign > 0 ? rotate<true, T> : rotate<false, T>)(range, L, V, result);
}

template <class T>
void Lanes<T>::solve(Range range, Solve kind, In factors, In B, Out result) {
  Factor<T> L(factors);
  Interleaved<T> X(B.rows, B.cols);
  for (; range.first < range.end; range.first += kLanesOf<T>) {
    L.load(range);
    X.load(B, range);
    for (Index j = 0; j < B.cols; ++j) L.solve(kind, X[0] + j, B.cols);
    X.store(result, range);
  }
}

template <class T>
void Lanes<T>::inverse(Range range, In factors, Out result) {
  const Index n = factors.rows;
  Factor<T> L(factors);
  Interleaved<T> X(n, n);
  for (; range.first < range.end; range.first += kLanesOf<T>) {
    L.load(range);
    for (Index j = 0; j < n; ++j) {
      prefetch_part(factors, range, j);
      prefetch_part(result, range, j);
      for (Index i = j; i < n; ++i) X[j][i] = T(i == j);
      L.solve(Solve::both, X[j], 1, j);
      for (Index i = j + 1; i < n; ++i) X[i][j] = X[j][i];
    }
    X.store(result, range);
  }
}

template <class T>
void Lanes<T>::squared_mahalanobis(Range range, In factors, In points, In means, T* result) {
  using V = Vec<1, T>;
  Factor<T> L(factors);
  Interleaved<T> x(points.rows, 1), mean(points.rows, 1);
  for (; range.first < range.end; range.first += V::kSize) {
    L.load(range);
    x.load(points, range);
    mean.load(means, range, true);
    for (Index i = 0; i < points.rows; ++i) *x[i] -= *mean[i];
    L.solve(Solve::plain, x[0], 1);
    V total = T(0);
    for (Index i = 0; i < points.rows; ++i) total = mul_add(*x[i], *x[i], total);
    const Index left = range.end - range.first;
    left >= V::kSize ? total.store(result + range.first)
                     : Span<1, false, T>{range.first, left}.store(result, total);
  }
}

template <class T>
bool Lanes<T>::all_finite(const T* values, Index count) {
  Vec<1, T> zero = T(0);  // or NaN
  for_spans<4, T>(
      count, [&](auto span) PSICORE_LAMBDA { zero += (span.load(values) * T(0)).sum_parts(); });
  return zero.sum() == 0;
}

template struct Lanes<float>;
template struct Lanes<double>;

}  // namespace psicore::PSICORE_ISA
