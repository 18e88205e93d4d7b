#include "kernels/distances.hpp"

#include "kernels/profiles.hpp"
#include "linalg/registers.hpp"
#include "simd/sine.hpp"

namespace psicore::PSICORE_ISA {
namespace {

using Row = double[kWidestBlock];

// The expansion's error is a few roundings of |u|² + |v|². It is trusted for squared distances
// above this limit, where that costs five bits at most: of the distance itself, or, if the
// profile's slope is bounded, of the distance plus one. Points that coincide are always below it.
template <int N>
PSICORE_INLINE Vec<N> least_trusted(const DistanceBlock& block, const Vec<N>& norms) {
  const bool has_cusp =
      block.profile.kind == Profile::matern12 || block.profile.kind == Profile::custom;
  return max(mul_add(norms, 1.0 / 32, has_cusp ? 0.0 : -1.0), 1e-9);
}

// Every profile has vanished here, or is as small as it gets, and nothing overflows.
constexpr double kFarthest = 1e300;

// (x - y) / period, less the nearest whole number, without rounding error from large differences
template <int N>
PSICORE_INLINE Vec<N> phase(const Vec<N>& difference, double period) {
  const Vec<N> turns = round(difference * (1 / period)), whole = turns * period;
  const Vec<N> rest = ((difference - whole) - product_error(turns, period, whole)) * (1 / period);
  return rest - round(rest);
}

// Subtracting before scaling keeps the digits of points that lie far from zero.
template <int N>
PSICORE_INLINE Vec<N> by_differences(const DistanceBlock& block, Index i, Index j) {
  Vec<N> s = 0.0;
  for (Index q = 0; q < block.X.cols; ++q) {
    Vec<N> d = block.X[i][q] - Vec<N>::load(block.Yt[q] + j);
    if (block.periodic) d = 2.0 * sin_pi_near_zero(phase(d, block.axes[q].period));
    d *= block.axes[q].inverse_lengthscale;
    s = mul_add(d, d, s);
  }
  return min(s, kFarthest);
}

// Replaces the entries of a span that the expansion cannot be trusted with.
[[gnu::noinline]] void repair(const DistanceBlock& block, Index i, Index first, Index count,
                              double* s) {
  const Index Q = block.X.cols;
  for (Index j = first; j < first + count; j += kLanes) {
    const Vec<> found = Vec<>::load(s + j);
    const Bits<1> doubtful =
        found <= least_trusted(block, block.U[i][Q] + Vec<>::load(block.Vt[Q] + j));
    if (any(doubtful)) select(doubtful, by_differences<1>(block, i, j), found).store(s + j);
  }
}

template <int kRows>
PSICORE_INLINE void write_distances(const DistanceBlock& block, Index first, Row* s) {
  const Index Q = block.X.cols, vectors = ceil_div(block.Yt.cols, kLanes);
  if (block.U.data == nullptr) {
    for (int i = 0; i < kRows; ++i) {
      for_groups<4>(vectors, [&]<int N>(Index v) PSICORE_LAMBDA {
        by_differences<N>(block, first + i, v * kLanes).store(s[i] + v * kLanes);
      });
    }
    return;
  }
  double largest = 0;
  for (Index i = first; i < first + kRows; ++i)
    largest = block.U[i][Q] > largest ? block.U[i][Q] : largest;
  for_groups<kTileWidth>(vectors, [&]<int N>(Index v) PSICORE_LAMBDA {
    const Span<N> span{v * kLanes, N * kLanes};
    const Vec<N> norms = span.load(block.Vt[Q]);
    Vec<N> sums[kRows];
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) sums[i] = block.U[first + i][Q] + norms;
    add_combinations(Strided<>{block.U[first], block.U.stride, 1}, block.Vt, Q, span, sums);
    PSICORE_UNROLLED for (int i = 0; i < kRows; ++i) span.store(s[i], sums[i]);
    // One test clears most tiles: the least distance against the limit for the largest norms.
    PSICORE_UNROLLED for (int i = 1; i < kRows; ++i) sums[0] = min(sums[0], sums[i]);
    if (any(sums[0] <= least_trusted(block, largest + span.load(block.Vt[Q])))) [[unlikely]] {
      for (int i = 0; i < kRows; ++i) repair(block, first + i, span.start, span.count, s[i]);
    }
  });
}

// Calls body(i, s) with the squared distances of each row, which it may overwrite.
template <class Body>
PSICORE_INLINE void for_rows(const DistanceBlock& block, const Body& body) {
  alignas(64) Row s[kTileHeight];
  for (Index first = 0, count; first < block.X.rows; first += count) {
    count = block.X.rows - first < kTileHeight ? 1 : kTileHeight;
    count == 1 ? write_distances<1>(block, first, s)
               : write_distances<kTileHeight>(block, first, s);
    for (Index i = 0; i < count; ++i) body(first + i, s[i]);
  }
}

// Meanwhile fetches a row for `later`: a large result is in no cache.
[[gnu::noinline]] void write_values(const DistanceBlock& block, const double* s, double* K,
                                    const double* later) {
  const Index count = block.Yt.cols;
  const double variance = block.variance;
  for (Index j = 0; block.profile.kind == Profile::custom && j < count; ++j)
    K[j] = variance * block.profile.value(s[j]);
  with_shape(block.profile, [&](const auto& shape) PSICORE_LAMBDA {
    for_spans<3>(count, [&](auto span) PSICORE_LAMBDA {
      for (Index j = 0; j < span.count; j += kLine) __builtin_prefetch(later + span.start + j, 1);
      span.store(K, variance * shape(span.load(s)).value);
    });
  });
}

// Replaces s with its gradient, padded with zeros.
[[gnu::noinline]] void pull_back_values(const DistanceBlock& block, const double* G, double* s,
                                        double* dparameters) {
  const Index count = block.Yt.cols;
  Vec<> dvariance = 0.0, dalpha = 0.0;
  for (Index j = 0; block.profile.kind == Profile::custom && j < count; ++j) {
    dparameters[block.variance_parameter] += G[j] * block.profile.value(s[j]);
    s[j] = s[j] > 0 ? block.variance * G[j] * block.profile.slope(s[j]) : 0;
  }
  with_shape(block.profile, [&](const auto& shape) PSICORE_LAMBDA {
    for_spans<3>(count, [&](auto span) PSICORE_LAMBDA {
      const auto g = span.load(G);
      const auto at = shape(span.load(s));
      span.store(s, block.variance * g * at.slope);
      dvariance += (g * at.value).sum_parts();
      dalpha += (g * at.dalpha).sum_parts();
    });
  });
  for (Index j = count; j % kLanes != 0; ++j) s[j] = 0;
  dparameters[block.variance_parameter] += dvariance.sum();
  if (block.profile.kind == Profile::rational_quadratic)
    dparameters[block.variance_parameter - 1] += block.variance * dalpha.sum();
}

// With s = Σq c², where c = d / lengthscale or 2 sin(π d / period) / lengthscale
template <bool kPeriodic>
PSICORE_INLINE void pull_back_distances(const DistanceBlock& block, Index i, const double* ds,
                                        BlockGradient g) {
  for (Index q = 0; q < block.X.cols; ++q) {
    const Axis axis = block.axes[q];
    const double x = block.X[i][q], *y = block.Yt[q], inverse = axis.inverse_lengthscale;
    const double rate = kPeriodic ? 4 * kPi * inverse / axis.period : 2 * inverse;
    double* dy = g.Yt[axis.dimension];
    Vec<> dx = 0.0, squares = 0.0, moment = 0.0;
    for_spans<2>(block.Yt.cols, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
      const Vec<N> d = x - Vec<N>::load(y + span.start),
                   turn = kPeriodic ? phase(d, axis.period) : 0.0;
      const Vec<N> c = (kPeriodic ? 2.0 * sin_pi_near_zero(turn) : d) * inverse;
      Vec<N> pull = Vec<N>::load(ds + span.start) * c;
      squares += (pull * c).sum_parts();
      if constexpr (kPeriodic) {
        pull *= sin_pi_near_zero(0.5 - turn.abs());
        moment += (pull * d).sum_parts();
      }
      dx += pull.sum_parts();
      span.store(dy, mul_add(pull, -rate, span.load(dy)));
    });
    g.X[i][axis.dimension] += rate * dx.sum();
    g.parameters[axis.lengthscale_parameter] -= 2 * inverse * squares.sum();
    if constexpr (kPeriodic)
      g.parameters[axis.period_parameter] -= rate / axis.period * moment.sum();
  }
}

}  // namespace

// The centre is a point of Y plus the mean offset from it, so that a shift changes no bit.
bool expand_points(const Axis* axes, ConstView X, ConstView Yt, View U, View Vt, View scratch) {
  const Index Q = X.cols, m = Yt.cols, step = m / 16 + 1;
  double *origins = scratch[0], *offsets = scratch[1], *inverses = scratch[2];
  for (Index q = 0; q < Q; ++q) {
    double total = 0;
    for (Index j = 0; j < m; j += step) total += Yt[q][j] - Yt[q][0];
    origins[q] = Yt[q][0], offsets[q] = total / ceil_div(m, step);
    inverses[q] = axes[q].inverse_lengthscale;
  }
  Vec<> total = 0.0;
  for_spans<4>(m, [&]<int N, bool kWhole>(Span<N, kWhole> span) PSICORE_LAMBDA {
    Vec<N> norms = 0.0;
    for (Index q = 0; q < Q; ++q) {
      const Vec<N> v = span.only(((span.load(Yt[q]) - origins[q]) - offsets[q]) * inverses[q]);
      v.store(Vt[q] + span.start);
      norms = mul_add(v, v, norms);
    }
    norms.store(Vt[Q] + span.start);
    total += norms.sum_parts();
  });
  for (Index i = 0; i < X.rows; ++i) {
    Vec<> squares = 0.0;
    for_spans<1>(Q, [&](auto span) PSICORE_LAMBDA {
      const Vec<> u =
          ((span.load(X[i]) - span.load(origins)) - span.load(offsets)) * span.load(inverses);
      (-2.0 * u).store(U[i] + span.start);
      squares = mul_add(u, u, squares);
    });
    U[i][Q] = squares.sum();
    total += squares;
  }
  return total.sum() < 1e290;
}

void distance_block(const DistanceBlock& block, View K) {
  for_rows(block, [&](Index i, const double* s) PSICORE_LAMBDA {
    constexpr Index kAhead = 4;
    const Index next = i + kAhead;  // past the last row comes the block to the right
    write_values(block, s, K[i], next < K.rows ? K[next] : K[next % K.rows] + K.cols);
  });
}

void distance_block_vjp(const DistanceBlock& block, ConstView G, BlockGradient gradient) {
  for_rows(block, [&](Index i, double* s) PSICORE_LAMBDA {
    pull_back_values(block, G[i], s, gradient.parameters);
    block.periodic ? pull_back_distances<true>(block, i, s, gradient)
                   : pull_back_distances<false>(block, i, s, gradient);
  });
}

}  // namespace psicore::PSICORE_ISA
