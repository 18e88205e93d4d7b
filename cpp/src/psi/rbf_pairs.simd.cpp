// The part of rbf_tile.hpp that is quadratic in M, where nearly all of a fit's time goes.
// Every sum over dimensions, weightings or rows is a small matrix product on a strip.
#include "linalg/blocks.hpp"
#include "linalg/registers.hpp"
#include "psi/rbf_tile.hpp"
#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Pairs and vectors of rows whose δ share the registers with the exponential's own values.
constexpr int kVectorsAtOnce = native::kRegisters / 8, kPairsAtOnce = 12 / kVectorsAtOnce;

// The pairs (m, first), ..., (m, first + length - 1)
struct Strip {
  Index m, first, length;
};

// Calls body(strip) on every strip, with tile.squares and tile.weighted filled in. Strips that
// share their j follow each other, which keeps those points in cache.
template <class Body>
PSICORE_INLINE void for_strips(const RbfTile& tile, ConstView weights, const Body& body) {
  const Index Q = tile.Zt.rows, M = tile.Zt.cols, R = tile.mean.cols;
  for (Index first = 0; first < M - tile.split; first += kStripLength) {
    for (Index m = tile.split ? tile.split : first; m < M; ++m) {
      const Index length = smaller(kStripLength, (tile.split ? tile.split : m + 1) - first);
      for (Index q = 0; q < Q; ++q) {
        const Vec<> z = tile.Zt[q][m];
        for (Index j = 0; j < length; j += kLanes) {
          const Vec<> d = z - Vec<>::load(tile.Zt[q] + first + j);
          (d * d).store(tile.squares[q] + j);
        }
      }
      const double* psi1 = tile.points[m].psi1;
      for (Index p = 0; p < weights.rows; ++p) {
        for (Index r = 0; r < R; r += kLanes) {
          (Vec<>::load(weights[p] + r) * Vec<>::load(psi1 + r)).store(tile.weighted[p] + r);
        }
      }
      body(Strip{m, first, length});
    }
  }
}

// The strip's entries in each matrix of a stack, as rows
template <class T>
PSICORE_INLINE MatrixView<T> strip_of(const RbfTile& tile, Strip strip, MatrixView<T> stack) {
  const Index M = tile.Zt.cols - tile.split;
  return {stack[strip.m - tile.split] + strip.first, tile.weighted.rows, strip.length,
          M * stack.stride};
}

// What e^δ is lowered by: Cov has e^δ - 1 where E[k kᵀ] has e^δ.
PSICORE_INLINE double centre(const RbfTile& tile) { return tile.kind == SecondMoment::central; }

// The pairs of a strip, over N vectors of rows from row r on.
template <int N>
struct Patch {
  const RbfTile& tile;
  Strip strip;
  Index r;

  // Calls body(i, point, entry, excess) for each pair i: `point` is that of its j, `entry` its
  // place in tile.entries, and excess = e^δ - centre. δ never leaves the registers.
  template <class Body>
  PSICORE_INLINE void for_pairs(const Body& body) const {
    const Strided<> squares{tile.squares.data, 1, kStripStride};
    const ConstView a2{tile.a2.data + r, tile.a2.rows, N * kLanes, kRowStride};
    const View entries{tile.entries.data + r, kStripLength, N * kLanes, kRowStride};
    const double *own_u2 = tile.points[strip.m].u2 + r, one = centre(tile);
    RbfPoint* points = tile.points + strip.first;
    for_groups<kPairsAtOnce>(strip.length, [&]<int kPairs>(Index first) PSICORE_LAMBDA {
      Vec<N> delta[kPairs];
      PSICORE_UNROLLED for (int i = 0; i < kPairs; ++i) {
        delta[i] = Vec<N>::load(own_u2) + Vec<N>::load(points[first + i].u2 + r);
      }
      add_combinations(squares.from(first), a2, a2.rows, Span<N>{0, N * kLanes}, delta);
      PSICORE_UNROLLED for (int i = 0; i < kPairs; ++i) {
        body(first + i, points[first + i], entries[first + i], exp2_minus(delta[i], one));
      }
    });
  }
};

template <class Body>
PSICORE_INLINE void for_patches(const RbfTile& tile, Strip strip, const Body& body) {
  for_groups<kVectorsAtOnce>(tile.mean.cols / kLanes, [&]<int N>(Index vector) PSICORE_LAMBDA {
    body(Patch<N>{tile, strip, vector * kLanes});
  });
}

[[gnu::noinline]] void write_entries(const RbfTile& tile, Strip strip) {
  for_patches(tile, strip, []<int N>(Patch<N> patch) PSICORE_LAMBDA {
    patch.for_pairs(
        [&](Index, RbfPoint& point, double* entry, const Vec<N>& excess)
            PSICORE_LAMBDA { (excess * Vec<N>::load(point.psi1 + patch.r)).store(entry); });
  });
}

// Replaces the entries with the gradient for δ. The gradient for psi1[j] excess of pair i is
// scales[i] times row i of `cotangent`.
[[gnu::noinline]] void pull_back_entries(const RbfTile& tile, Strip strip, const double* scales,
                                         ConstView cotangent) {
  const double one = centre(tile);
  for_patches(tile, strip, [&]<int N>(Patch<N> patch) PSICORE_LAMBDA {
    using V = Vec<N>;
    V all_dlog = 0.0, all_ddelta = 0.0;
    patch.for_pairs([&](Index i, RbfPoint& point, double* entry, const V& excess) PSICORE_LAMBDA {
      const V dexcess = scales[i] * V::load(cotangent[i] + patch.r) * V::load(point.psi1 + patch.r);
      const V dlog = dexcess * excess, ddelta = mul_add(dexcess, one, dlog);
      ddelta.store(entry);
      dlog.add_to(point.dlog_psi1 + patch.r);
      ddelta.add_to(point.du + patch.r);
      all_dlog += dlog;
      all_ddelta += ddelta;
    });
    RbfPoint& own = tile.points[strip.m];
    all_dlog.add_to(own.dlog_psi1 + patch.r);
    all_ddelta.add_to(own.du + patch.r);
  });
}

// Takes the gradient for the strip's squared differences to Z, and leaves it zero.
void pull_back_squares(const RbfTile& tile, Strip strip, const RbfTileGradient& g) {
  for (Index q = 0; q < tile.Zt.rows; ++q) {
    const double* z = tile.Zt[q];
    double *dsquares = g.dsquares[q], *dz = g.dZt[q];
    Vec<> total = 0.0;
    for (Index i = 0; i < strip.length; i += kLanes) {
      const Vec<> pull =
          (z[strip.m] - Vec<>::load(z + strip.first + i)) * Vec<>::load(dsquares + i);
      Vec<>(0.0).store(dsquares + i);
      (-pull).add_to(dz + strip.first + i);
      total += pull;
    }
    dz[strip.m] += total.sum();
  }
}

}  // namespace

void rbf_add_pairs(const RbfTile& tile, ConstView weights, View sums) {
  for_strips(tile, weights, [&](Strip strip) PSICORE_LAMBDA {
    write_entries(tile, strip);
    const View out = strip_of(tile, strip, sums);
    add_row_products_block(1, tile.weighted, tile.entries.row_range(0, strip.length), out,
                           Part::all);
  });
}

void rbf_contract_pairs(const RbfTile& tile, ConstView G, View out) {
  for_strips(tile, {}, [&](Strip strip) PSICORE_LAMBDA {
    write_entries(tile, strip);
    // A pair off the diagonal stands for two entries.
    const Index R = out.cols, own = strip.m - strip.first;
    for (Index r = 0; own < strip.length && r < R; ++r) tile.entries[own][r] /= 2;
    multiply_block(Op::plain, strip_of(tile, strip, G), tile.entries.row_range(0, strip.length),
                   Write::assign, tile.weighted);
    for (Index r = 0; r < R; r += kLanes) {
      const Vec<> twice_psi1 = 2.0 * Vec<>::load(tile.points[strip.m].psi1 + r);
      for (Index p = 0; p < out.rows; ++p)
        (twice_psi1 * Vec<>::load(tile.weighted[p] + r)).add_to(out[p] + r);
    }
  });
}

void rbf_pairs_vjp(const RbfTile& tile, ConstView weights, ConstView cotangent,
                   const RbfTileGradient& g) {
  const Index M = tile.Zt.cols, P = weights.rows;
  for (Index m = 0; m < M; ++m) {
    for (Index r = 0; r < tile.mean.cols; r += kLanes) {
      Vec<>(0.0).store(tile.points[m].dlog_psi1 + r);
      Vec<>(0.0).store(tile.points[m].du + r);
    }
  }
  for_strips(tile, weights, [&](Strip strip) PSICORE_LAMBDA {
    const auto [m, first, length] = strip;
    const View entries = tile.entries.row_range(0, length);

    // With one weighting, its row serves every pair. With more, they are combined first.
    ConstView rows{tile.weighted.data, length, entries.cols, 0};
    const ConstView given = strip_of(tile, strip, cotangent);
    if (P != 1) {
      multiply_block(Op::transposed, given, tile.weighted, Write::assign, entries);
      rows = entries;
    }
    // A pair off the diagonal stands for two entries.
    double scales[kStripLength];
    for (Index i = 0; i < length; ++i)
      scales[i] = (first + i == m ? 1 : 2) * (P == 1 ? given[0][i] : 1);
    pull_back_entries(tile, strip, scales, rows);

    multiply_block(Op::plain, tile.squares.col_range(0, length), entries, Write::add, g.da);
    add_row_products_block(2 * kLn2, tile.a2, entries, g.dsquares.col_range(0, length), Part::all);
    pull_back_squares(tile, strip, g);
  });
}

}  // namespace psicore::PSICORE_ISA
