#include "densities/summary.hpp"

#include "densities/deviance.hpp"

namespace psicore::PSICORE_ISA {
namespace {

template <Spread kKind>
void add_columns(ConstView x, const double* weights, const double* origin, View sums) {
  for (Index j = 0; j < x.cols; j += V::kSize) {
    const V centre = V::load(origin + j), reciprocal = 1.0 / centre;
    V first = 0.0, second = 0.0;
    const auto add = [&](Index i, const V& value) PSICORE_LAMBDA {
      if (weights && weights[i] == 0) return;  // its terms may not be finite
      const V d = value - centre, w = weights ? weights[i] : 1;
      first += w * d;
      if constexpr (kKind == Spread::square) second = mul_add(w * d, d, second);
      if constexpr (kKind == Spread::log) {
        const V ratio = value * reciprocal, excess = d * reciprocal;
        V loss = Deviance(1.0, ratio, excess).value;
        if (any(ratio < 1e-290)) [[unlikely]]
          loss = select(ratio < 1e-290, excess - (log(value) - log(centre)), loss);
        second = mul_add(w, loss, second);
      }
    };
    // A short row is read on into the next ones, whose sums land past the end.
    const Index whole = x.rows - ceil_div(j + V::kSize - smaller(j + V::kSize, x.cols), x.stride);
    for (Index i = 0; i < whole; ++i) add(i, V::load(x[i] + j));
    for (Index i = whole > 0 ? whole : 0; i < x.rows; ++i) {
      alignas(64) double padded[V::kSize];
      for (Index k = 0; k < V::kSize; ++k) padded[k] = x[i][smaller(j + k, x.cols - 1)];
      add(i, V::load(padded));
    }
    first.add_to(sums[0] + j);
    second.add_to(sums[1] + j);
  }
}

}  // namespace

void add_deviations(Spread kind, ConstView x, const double* weights, const double* origin,
                    View sums) {
  (kind == Spread::log      ? add_columns<Spread::log>
   : kind == Spread::square ? add_columns<Spread::square>
                            : add_columns<Spread::none>)(x, weights, origin, sums);
}

}  // namespace psicore::PSICORE_ISA
