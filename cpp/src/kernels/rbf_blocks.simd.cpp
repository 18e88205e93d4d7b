#include "kernels/rbf_blocks.hpp"

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Subtracting before scaling keeps the digits of points that lie far from zero.
template <int N, bool kWhole>
PSICORE_INLINE Vec<N> scaled_difference(const RbfBlock& block, Index i, Index q,
                                        Span<N, kWhole> span) {
  return (block.X[i][q] - span.load(block.Yt[q])) * block.inverse_lengthscale[q];
}

template <int N, bool kWhole>
PSICORE_INLINE Vec<N> entries(const RbfBlock& block, Index i, Span<N, kWhole> span) {
  Vec<N> squared = 0.0;
  for (Index q = 0; q < block.X.cols; ++q) {
    const Vec<N> d = scaled_difference(block, i, q, span);
    squared = mul_add(d, d, squared);
  }
  return block.variance * exp(-0.5 * squared);
}

}  // namespace

void rbf_block(const RbfBlock& block, View K) {
  for (Index i = 0; i < K.rows; ++i) {
    for_spans<4>(K.cols,
                 [&](auto span) PSICORE_LAMBDA { span.store(K[i], entries(block, i, span)); });
  }
}

void rbf_block_vjp(const RbfBlock& block, ConstView G, View dX, View dYt, double* dlogs,
                   double* scratch) {
  const Index Q = block.X.cols;
  for (Index i = 0; i < G.rows; ++i) {
    Vec<> total = 0.0;
    for_spans<4>(G.cols, [&](auto span) PSICORE_LAMBDA {
      const auto dlog_k = span.load(G[i]) * entries(block, i, span);
      span.store(scratch, dlog_k);
      total += dlog_k.sum_parts();
    });
    dlogs[Q] += total.sum();

    for (Index q = 0; q < Q; ++q) {
      Vec<> first = 0.0, second = 0.0;
      for_spans<2>(G.cols, [&](auto span) PSICORE_LAMBDA {
        const auto d = scaled_difference(block, i, q, span), pull = span.load(scratch) * d;
        span.add(dYt[q], pull * block.inverse_lengthscale[q]);
        first += pull.sum_parts();
        second += (pull * d).sum_parts();
      });
      dX[i][q] -= first.sum() * block.inverse_lengthscale[q];
      dlogs[q] += second.sum();
    }
  }
}

}  // namespace psicore::PSICORE_ISA
