#pragma once

#include <limits>

#include "psicore/matrix.hpp"

namespace psicore {

// The number, from 1, of the first diagonal entry that is not positive and finite, or 0
template <class T>
Index first_bad_pivot(MatrixView<T> L) {
  for (Index i = 0; i < L.rows; ++i) {
    if (!(L[i][i] > 0 && L[i][i] <= std::numeric_limits<T>::max())) return i + 1;
  }
  return 0;
}

}  // namespace psicore
