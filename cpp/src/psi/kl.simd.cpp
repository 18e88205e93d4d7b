#include "psi/kl.hpp"

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

// KL = ½ Σ (mean² + var - 1 - log var)
double subtract_standard_kl_run(const double* mean, const double* var, Index size, double* dmean,
                                double* dvar) {
  Vec<> total = 0.0;
  for_spans<2>(size, [&](auto span) PSICORE_LAMBDA {
    const auto m = span.load(mean), v = span.load(var);
    total += span.only(mul_add(m, m, v - 1.0 - log(v))).sum_parts();
    span.add(dmean, -m);
    span.add(dvar, 0.5 / v - 0.5);
  });
  return total.sum() / 2;
}

}  // namespace psicore::PSICORE_ISA
