// Each routine writes to arrays that Python made.
#include "stacks.hpp"

namespace psicore::bindings {
namespace {

// Calls body(operands, L) in the result's type.
template <class Body>
bool with_factor(const py::array& L, const py::array& result, Index core_axes, const Body& body,
                 Index rows = kSquare) {
  if (result.ndim() < core_axes) throw py::value_error("the result has too few axes");
  const auto call = [&](auto operands) { return body(operands, operands.in(L, rows)); };
  return result.itemsize() == sizeof(float) ? call(Operands<float>(result, core_axes))
                                            : call(Operands<double>(result, core_axes));
}

}  // namespace

void bind_linalg(py::module_& module) {
  using py::array;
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
  py::enum_<Solve>(module, "Solve")
      .value("plain", Solve::plain)
      .value("transposed", Solve::transposed)
      .value("both", Solve::both);
  module.def("solve", [](Solve kind, const array& L, const array& B, array& X) {
    return with_factor(L, X, 2, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      const Stack<const T> b = all.in(B, l.rows);
      return call_core(Batched<T>::solve, all.count, kind, l, b, all.out(X, b.rows, b.cols));
    });
  });
  module.def("lower_products", [](double scale, const array& U, const array& V, array& result) {
    if (result.ndim() < 2) throw py::value_error("the result has too few axes");
    Operands<double> all(result, 2);
    const Stack<const double> u = all.in(U, kAny);
    call_core(lower_products, all.count, scale, u, all.in(V, u.rows, u.cols),
              all.out(result, u.rows, u.rows));
  });
  module.def("cho_inverse", [](const array& L, array& result) {
    return with_factor(L, result, 2, [&]<class T>(Operands<T>& all, Stack<const T> l) {
      return call_core(Batched<T>::inverse, all.count, l, all.out(result, l.rows, l.rows));
    });
  });
  module.def("cho_logdet", [](const array& L, array& result) {
    return with_factor(
        L, result, 0,
        [&]<class T>(Operands<T>& all, Stack<const T> l) {
          return call_core(Batched<T>::logdet, all.count, l, all.out(result).data);
        },
        L.shape(L.ndim() - 1) == 1 ? kAny : kSquare);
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
