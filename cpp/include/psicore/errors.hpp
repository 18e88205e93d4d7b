// What the core throws, besides std::invalid_argument and std::bad_alloc.
#pragma once

#include <stdexcept>

namespace psicore {

// A matrix that the arguments imply is not positive definite in floating point.
struct NotPositiveDefinite : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The job needs more memory than the machine has.
struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace psicore
