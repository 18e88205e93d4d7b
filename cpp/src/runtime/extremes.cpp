#include "runtime/extremes.hpp"

namespace psicore {

Extremes extremes(ConstView A) {
  const Index size = A.rows * A.cols;
  return PSICORE_DISPATCH(extremes_of_rows)(A.stride == A.cols ? ConstView{A.data, 1, size, size}
                                                               : A);
}

}  // namespace psicore
