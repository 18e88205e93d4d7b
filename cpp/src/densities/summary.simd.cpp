#include "densities/summary.hpp"

#include "densities/deviance.hpp"

namespace psicore::PSICORE_ISA {

void add_deviations(Spread spread, ConstView x, const double* weights, const double* origin,
                    View sums) {
  for (Index j = 0; j < x.cols; j += V::kSize) {
    const V centre = V::load(origin + j), reciprocal = 1.0 / centre;
    alignas(64) double last[V::kSize];
    centre.store(last);
    V first = 0.0, second = 0.0;
    for (Index i = 0; i < x.rows; ++i) {
      const bool whole = j + V::kSize <= x.cols;
      for (Index k = j; !whole && k < x.cols; ++k) last[k - j] = x[i][k];
      const V value = V::load(whole ? x[i] + j : last), d = value - centre,
              w = weights ? weights[i] : 1;
      first = mul_add(w, d, first);
      if (spread == Spread::square) second = mul_add(w * d, d, second);
      if (spread != Spread::log) continue;
      const V ratio = value * reciprocal, excess = d * reciprocal;
      V loss = Deviance(1.0, ratio, excess).value;
      if (any(ratio < 1e-290)) [[unlikely]]
        loss = select(ratio < 1e-290, excess - (log(value) - log(centre)), loss);
      second = mul_add(w, loss, second);
    }
    first.add_to(sums[0] + j);
    second.add_to(sums[1] + j);
  }
}

}  // namespace psicore::PSICORE_ISA
