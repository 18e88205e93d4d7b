// The part of rbf_tile.hpp that is linear in M: psi1, u and their VJP.
#include "psi/rbf_tile.hpp"
#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Calls body.operator()<N>(first column) on the groups of up to kMost vectors in a tile.
template <int kMost, class Body>
PSICORE_INLINE void for_columns(const RbfTile& tile, const Body& body) {
  for_groups<kMost>(tile.mean.cols / kLanes, [&]<int N>(Index first) PSICORE_LAMBDA {
    body.template operator()<N>(first * kLanes);
  });
}

// What one dimension of a row contributes.
template <int N>
struct Spread {
  double w;
  Vec<N> t, over_1t, over_2t, a, b, c;

  PSICORE_INLINE Spread(const RbfTile& tile, Index q, Index r)
      : w(tile.inverse_lengthscale[q] * tile.inverse_lengthscale[q]),
        t(w * Vec<N>::load(tile.var[q] + r)),
        over_1t(1.0 / (1.0 + t)),
        over_2t(1.0 / mul_add(t, 2.0, 1.0)),
        a(w / 2 * (t * over_2t)),
        b(a * over_1t),
        c(w / 2 * over_1t) {}
};

}  // namespace

void rbf_load(const RbfTile& tile, View psi1) {
  const Index Q = tile.Zt.rows, M = tile.Zt.cols;
  for_columns<4>(tile, [&]<int N>(Index r) PSICORE_LAMBDA {
    using V = Vec<N>;
    V decay_at_mean = 0.0, u_at_mean = 0.0;
    for (Index q = 0; q < Q; ++q) {
      const Spread<N> s(tile, q, r);
      (-kLog2E * s.a).store(tile.a2[q] + r);
      s.b.store(tile.b[q] + r);
      s.c.store(tile.c[q] + r);
      decay_at_mean = mul_add(log1p(s.t), 0.5, decay_at_mean);
      u_at_mean = mul_add(log1p(s.t * (s.t * s.over_2t)), 0.25, u_at_mean);
    }
    for (Index m = 0; m < M; ++m) {
      V decay = decay_at_mean, u = u_at_mean;
      for (Index q = 0; q < Q; ++q) {
        const V d = V::load(tile.mean[q] + r) - tile.Zt[q][m], square = d * d;
        decay = mul_add(square, V::load(tile.c[q] + r), decay);
        u = mul_add(square, V::load(tile.b[q] + r), u);
      }
      // psi1 ≤ variance e^(-2u), so this changes nothing that shows, and keeps e^δ finite.
      min(kLog2E * u, 500.0).store(tile.points[m].u2 + r);
      (-decay).store(psi1[m] + r);
    }
    for (Index m = 0; m < M; ++m) {
      const V value = tile.variance * exp(V::load(psi1[m] + r));
      value.store(psi1[m] + r);
      value.store(tile.points[m].psi1 + r);
    }
  });
}

void rbf_load_vjp(const RbfTile& tile, ConstView dpsi1, const RbfTileGradient& g) {
  const Index Q = tile.Zt.rows, M = tile.Zt.cols;

  // Σm of the gradients for log psi1 and for u
  alignas(64) PerRow total_dlog, total_du;
  Vec<> dlog_variance = 0.0;
  for_columns<2>(tile, [&]<int N>(Index r) PSICORE_LAMBDA {
    using V = Vec<N>;
    V sum_dlog = 0.0, sum_du = 0.0;
    for (Index m = 0; m < M; ++m) {
      const V dlog = mul_add(V::load(dpsi1[m] + r), V::load(tile.points[m].psi1 + r),
                             V::load(tile.points[m].dlog_psi1 + r));
      dlog.store(tile.points[m].dlog_psi1 + r);
      sum_dlog += dlog;
      sum_du += V::load(tile.points[m].du + r);
    }
    sum_dlog.store(total_dlog + r);
    sum_du.store(total_du + r);
    dlog_variance += sum_dlog.sum_parts();
  });
  g.dlogs[Q] += dlog_variance.sum();

  for (Index q = 0; q < Q; ++q) {
    for (Index m = 0; m < M; ++m) Vec<>(0.0).store(g.lanes[m]);
    Vec<> dlog_w = 0.0;
    for_columns<2>(tile, [&]<int N>(Index r) PSICORE_LAMBDA {
      using V = Vec<N>;
      const Spread<N> s(tile, q, r);
      const V mean = V::load(tile.mean[q] + r), minus_c = -s.c;
      V minus_dc = 0.0, db = 0.0, half_dmean = 0.0;
      for (Index m = 0; m < M; ++m) {
        const V d = mean - tile.Zt[q][m];
        const V via_psi1 = V::load(tile.points[m].dlog_psi1 + r) * d,
                via_u = V::load(tile.points[m].du + r) * d;
        minus_dc = mul_add(via_psi1, d, minus_dc);
        db = mul_add(via_u, d, db);
        const V half_dd = mul_add(s.b, via_u, minus_c * via_psi1);
        half_dmean += half_dd;
        half_dd.sum_parts().add_to(g.lanes[m]);
      }
      (2.0 * half_dmean).store(g.dmean[q] + r);

      // t enters through the two logarithms, and through a, b and c.
      const V minus_da = V::load(g.da[q] + r), both = s.over_1t * s.over_2t, t_both = s.t * both;
      const V via_logs = t_both * V::load(total_du + r) - s.over_1t * V::load(total_dlog + r);
      const V via_abc = (both * both - 2.0 * t_both * t_both) * db +
                        s.over_1t * s.over_1t * minus_dc - s.over_2t * s.over_2t * minus_da;
      const V dt = 0.5 * mul_add(s.w, via_abc, via_logs);
      (s.w * dt).store(g.dvar[q] + r);
      dlog_w += (s.t * dt + s.b * db - s.a * minus_da - s.c * minus_dc).sum_parts();
    });
    g.dlogs[q] -= 2 * dlog_w.sum();
    for (Index m = 0; m < M; ++m) g.dZt[q][m] -= 2 * Vec<>::load(g.lanes[m]).sum();
  }
}

}  // namespace psicore::PSICORE_ISA
