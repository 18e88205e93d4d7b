// One pass over an array that tells all that argument checks need to know.
#pragma once

#include "psicore/matrix.hpp"

namespace psicore {

struct Extremes {
  double low, high;  // of the entries that are not NaN; +inf and -inf if there are none
  bool has_nan;
};

Extremes extremes(ConstView A);

}  // namespace psicore
