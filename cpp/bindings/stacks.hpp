// NumPy arrays as Stacks. The result's leading axes are the batch, and the operands' broadcast to
// it.
#pragma once

#include <list>
#include <vector>

#include "arrays.hpp"
#include "psicore/batched.hpp"

namespace psicore::bindings {

constexpr Index kAny = -1, kSquare = -2;

template <class T>
class Operands {
 public:
  Index count = 1;

  Operands(const py::array& result, Index core_axes)
      : batch_(result.shape()), axes_(result.ndim() - core_axes) {
    for (Index axis = 0; axis < axes_; ++axis) count *= batch_[axis];
  }

  // A stack of rows x cols matrices: by default square ones, or of any size given as kAny
  Stack<const T> in(const py::array& array, Index rows = kSquare, Index cols = kAny) {
    const Index own_axes = array.ndim() - 2;
    require(is_packed<T>(array.ptr()) && own_axes >= 0 && own_axes <= axes_);
    Stack<const T> stack{static_cast<const T*>(array.data()), array.shape(own_axes),
                         array.shape(own_axes + 1)};
    require((rows == kAny || stack.rows == (rows == kSquare ? stack.cols : rows)) &&
            (cols == kAny || stack.cols == cols));
    const auto length = [&](Index axis) {
      return axis < axes_ - own_axes ? 1 : array.shape(axis - axes_ + own_axes);
    };
    Index own_count = 1;
    for (Index axis = 0; axis < axes_; ++axis) {
      require(length(axis) == 1 || length(axis) == batch_[axis]);
      own_count *= length(axis);
    }
    if (own_count == 1) stack.step = 0;
    if (own_count == 1 || own_count == count || count == 0) return stack;

    std::vector<Index>& picks = picks_.emplace_back(count);
    for (Index axis = axes_ - 1, filled = 1, step = 1; axis >= 0; --axis) {
      const Index jump = length(axis) == 1 ? 0 : step;
      for (Index i = filled; i < filled * batch_[axis]; ++i) picks[i] = picks[i - filled] + jump;
      filled *= batch_[axis];
      step *= length(axis);
    }
    stack.picks = picks.data();
    return stack;
  }

  template <class U = T>
  Stack<U> out(py::array& array, Index rows = 1, Index cols = 1) const {
    require(is_packed<U>(array.ptr()) && array.size() == count * rows * cols);
    return {static_cast<U*>(array.mutable_data()), rows, cols};
  }

 private:
  static void require(bool holds) {
    if (!holds) throw py::value_error("the operands' shapes, types or layouts do not match");
  }

  const py::ssize_t* batch_;
  Index axes_;
  std::list<std::vector<Index>> picks_;
};

}  // namespace psicore::bindings
