// Each routine writes to arrays that Python made, whose leading axes are the batch. The other
// operands' leading axes broadcast to it.
#include <list>
#include <vector>

#include "arrays.hpp"
#include "psicore/batched.hpp"

namespace psicore::bindings {
namespace {

template <class T>
class Operands {
 public:
  Index count = 1;

  Operands(const py::array& result, Index core_axes)
      : batch_(result.shape()), axes_(result.ndim() - core_axes) {
    for (Index axis = 0; axis < axes_; ++axis) count *= batch_[axis];
  }

  // A stack of rows x cols matrices: by default square ones, or ones with any number of columns
  Stack<const T> in(const py::array& array, Index rows = -1, Index cols = -1) {
    const Index own_axes = array.ndim() - 2;
    require(is_packed<T>(array.ptr()) && own_axes >= 0 && own_axes <= axes_);
    Stack<const T> stack{static_cast<const T*>(array.data()), array.shape(own_axes),
                         array.shape(own_axes + 1)};
    require(stack.rows == (rows < 0 ? stack.cols : rows) && (cols < 0 || stack.cols == cols));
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

// Calls body(operands, L) in the result's type.
template <class Body>
bool with_factor(const py::array& L, const py::array& result, Index core_axes, const Body& body) {
  if (result.ndim() < core_axes) throw py::value_error("the result has too few axes");
  const auto call = [&](auto operands) { return body(operands, operands.in(L)); };
  return result.itemsize() == sizeof(float) ? call(Operands<float>(result, core_axes))
                                            : call(Operands<double>(result, core_axes));
}

}  // namespace

void bind_linalg(py::module_& module) {
  using py::array;
  py::enum_<Solve>(module, "Solve")
      .value("plain", Solve::plain)
      .value("transposed", Solve::transposed)
      .value("both", Solve::both);

  module.def("cholesky", [](const array& A, array& L, array& status) {
    return with_factor(A, L, 2, [&]<class T>(Operands<T>& all, Stack<const T> a) {
      return call_core(Batched<T>::cholesky, all.count, a, all.out(L, a.rows, a.rows),
                       all.template out<int>(status).data);
    });
  });
  module.def("cholesky_update", [](int sign, const array& L, const array& V, array& result,
                                   array& status) {
    return with_factor(L, result, 2, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      return call_core(Batched<T>::update, all.count, T(sign), l, all.in(V, l.rows),
                       all.out(result, l.rows, l.rows), all.template out<int>(status).data);
    });
  });
  module.def("solve", [](Solve kind, const array& L, const array& B, array& X) {
    return with_factor(L, X, 2, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      const Stack<const T> b = all.in(B, l.rows);
      return call_core(Batched<T>::solve, all.count, kind, l, b, all.out(X, b.rows, b.cols));
    });
  });
  module.def("cho_inverse", [](const array& L, array& result) {
    return with_factor(L, result, 2, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      return call_core(Batched<T>::inverse, all.count, l, all.out(result, l.rows, l.rows));
    });
  });
  module.def("cho_logdet", [](const array& L, array& result) {
    return with_factor(L, result, 0, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      return call_core(Batched<T>::logdet, all.count, l, all.out(result).data);
    });
  });
  module.def(
      "squared_mahalanobis", [](const array& L, const array& x, const array& mean, array& result) {
        return with_factor(L, result, 0, [&]<class T>(Operands<T>& all, Stack<const T> l) {
          return call_core(Batched<T>::squared_mahalanobis, all.count, l, all.in(x, l.rows, 1),
                           all.in(mean, l.rows, 1), all.out(result).data);
        });
      });
}

}  // namespace psicore::bindings
