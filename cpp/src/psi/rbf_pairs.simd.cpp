// The part of rbf_tile.hpp that is quadratic in M, where nearly all of a fit's time goes.
// Every sum over dimensions, weightings or rows is a small matrix product on a strip.
#include "linalg/blocks.hpp"
#include "psi/rbf_tile.hpp"
#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// The pairs (m, first), ..., (m, first + length - 1)
struct Strip {
  Index m, first, length;
};

// Calls body(strip) on every strip, with tile.squares and tile.weighted filled in and
// tile.entries holding -Σ a (Z[m] - Z[j])² / ln 2. Strips that share their j follow each other,
// which keeps those rows in cache.
template <class Body>
PSICORE_INLINE void for_strips(const RbfTile& tile, ConstView weights, const Body& body) {
  const Index Q = tile.Zt.rows, M = tile.Zt.cols, R = tile.mean.cols;
  for (Index first = 0; first < M; first += kStripLength) {
    for (Index m = first; m < M; ++m) {
      const Index length = smaller(kStripLength, m + 1 - first);
      for (Index q = 0; q < Q; ++q) {
        const Vec<> z = tile.Zt[q][m];
        for (Index j = 0; j < length; j += kLanes) {
          const Vec<> d = z - Vec<>::load(tile.Zt[q] + first + j);
          (d * d).store(tile.squares[q] + j);
        }
      }
      for (Index p = 0; p < weights.rows; ++p) {
        for (Index r = 0; r < R; r += kLanes) {
          (Vec<>::load(weights[p] + r) * Vec<>::load(tile.psi1[m] + r)).store(tile.weighted[p] + r);
        }
      }
      multiply_block(Op::transposed, tile.squares.col_range(0, length), tile.a2, Write::assign,
                     tile.entries.row_range(0, length));
      body(Strip{m, first, length});
    }
  }
}

// What e^δ is lowered by: Cov has e^δ - 1 where E[k kᵀ] has e^δ.
PSICORE_INLINE double centre(const RbfTile& tile) { return tile.kind == SecondMoment::central; }

}  // namespace

void rbf_add_pairs(const RbfTile& tile, ConstView weights, View sums) {
  const Index M = tile.Zt.cols, R = tile.mean.cols;
  const View u2 = tile.u2, psi1 = tile.psi1, entries = tile.entries;
  const double one = centre(tile);
  for_strips(tile, weights, [&](Strip strip) PSICORE_LAMBDA {
    for_groups<4>(strip.length, [&]<int N>(Index i) PSICORE_LAMBDA {
      using V = Vec<N>;
      const Index j = strip.first + i, step = u2.stride;
      for (Index r = 0; r < R; r += kLanes) {
        const V delta =
            V::load(entries[i] + r, step) + V::load(u2[j] + r, step) + V::load(u2[strip.m] + r, 0);
        (exp2_minus(delta, one) * V::load(psi1[j] + r, step)).store(entries[i] + r, step);
      }
    });
    const View out{sums[strip.m] + strip.first, weights.rows, strip.length, M * sums.stride};
    add_row_products_block(1, tile.weighted, entries.row_range(0, strip.length), out, Part::all);
  });
}

void rbf_pairs_vjp(const RbfTile& tile, ConstView weights, ConstView cotangent,
                   const RbfTileGradient& g) {
  const Index Q = tile.Zt.rows, M = tile.Zt.cols, R = tile.mean.cols;
  const View u2 = tile.u2, psi1 = tile.psi1, entries = tile.entries;
  const View row_cotangent = g.row_cotangent, dlog_psi1 = g.dlog_psi1, du = g.du;
  const double one = centre(tile);
  for_strips(tile, weights, [&](Strip strip) PSICORE_LAMBDA {
    const auto [m, first, length] = strip;
    for (Index p = 0; p < weights.rows; ++p) {
      // A pair off the diagonal stands for two entries.
      const double* row = cotangent[p * M + m] + first;
      for (Index i = 0; i < length; ++i) g.strip_cotangent[p][i] = 2 * row[i];
      if (first + length > m) g.strip_cotangent[p][length - 1] /= 2;
    }
    multiply_block(Op::transposed, g.strip_cotangent.col_range(0, length), tile.weighted,
                   Write::assign, row_cotangent.row_range(0, length));

    for_groups<4>(length, [&]<int N>(Index i) PSICORE_LAMBDA {
      using V = Vec<N>;
      const Index j = strip.first + i, step = u2.stride;
      for (Index r = 0; r < R; r += kLanes) {
        const V delta =
            V::load(entries[i] + r, step) + V::load(u2[j] + r, step) + V::load(u2[strip.m] + r, 0);
        const V excess = exp2_minus(delta, one);
        const V dexcess = V::load(row_cotangent[i] + r, step) * V::load(psi1[j] + r, step);
        const V dlog = dexcess * excess, ddelta = mul_add(dexcess, one, dlog);
        ddelta.store(entries[i] + r, step);
        dlog.add_to(dlog_psi1[j] + r, step);
        ddelta.add_to(du[j] + r, step);
        dlog.sum_parts().add_to(dlog_psi1[strip.m] + r);
        ddelta.sum_parts().add_to(du[strip.m] + r);
      }
    });

    const View ddelta = entries.row_range(0, length);
    multiply_block(Op::plain, tile.squares.col_range(0, length), ddelta, Write::add, g.da);
    add_row_products_block(2 * kLn2, tile.a2, ddelta, g.dsquares.col_range(0, length), Part::all);
    for (Index q = 0; q < Q; ++q) {
      Vec<> total = 0.0;
      for (Index i = 0; i < length; i += kLanes) {
        const Vec<> d = tile.Zt[q][m] - Vec<>::load(tile.Zt[q] + first + i);
        const Vec<> pull = d * Vec<>::load(g.dsquares[q] + i);
        Vec<>(0.0).store(g.dsquares[q] + i);
        (-pull).add_to(g.dZt[q] + first + i);
        total += pull;
      }
      g.dZt[q][m] += total.sum();
    }
  });
}

}  // namespace psicore::PSICORE_ISA
