#include "elementary.hpp"

#include "simd/elementary.hpp"

namespace psicore::PSICORE_ISA {

double elementary(Elementary function, double x) {
  const Vec<2> v = x;
  const Vec<2> results[] = {exp(v), expm1(v), log(v), log1p(v), exp2_minus(v, 1)};
  return results[int(function)].part[1][kLanes - 1];
}

}  // namespace psicore::PSICORE_ISA
