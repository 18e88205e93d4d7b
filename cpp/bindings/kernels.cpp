#include "psicore/kernels.hpp"

#include <limits>

#include "psicore/exact.hpp"
#include "psicore/extremes.hpp"
#include "stacks.hpp"

namespace psicore::bindings {
namespace {

using Numbers = std::vector<double>;
using Dimensions = std::vector<Index>;
using Function = double (*)(double);

Pairs pairs_of(const Array& X, const OptionalArray& Y) {
  return Y ? Pairs(X.matrix(), Y->matrix()) : Pairs(X.matrix());
}

bool all_within(double limit, ConstView A) {
  const Extremes found = extremes(A);
  return !found.has_nan && found.low >= -limit && found.high <= limit;
}

// Writes the kernel's diagonal, which bounds all its values, and tells whether it fits a T.
// Points that are not finite do not.
template <class T>
bool diagonal_fits(const Kernel& kernel, ConstView X, double* diagonal) {
  if (!all_within(std::numeric_limits<double>::max(), X)) return false;
  kernel.diag(X, diagonal);
  return all_within(std::numeric_limits<T>::max(), {diagonal, 1, X.rows, X.rows});
}

template <class T>
bool write_matrices(const Kernel& kernel, const Array& X, const OptionalArray& Y, py::array& K) {
  Operands<double> all(K, 2);
  const auto left = all.in(X, kAny),
             right = Y ? all.in(*Y, kAny) : Stack<const double>{nullptr, left.rows, 0};
  const auto write = [&](ConstView all_X, ConstView all_Y, Stack<T> out) {
    std::vector<double> diagonal(std::max(all_X.rows, all_Y.rows));
    if (!diagonal_fits<T>(kernel, all_X, diagonal.data())) return false;
    if (all_Y.data && !diagonal_fits<T>(kernel, all_Y, diagonal.data())) return false;
    kernel_matrices(kernel, all.count, left, right, out);
    return true;
  };
  return call_core(write, X.rows(), Y ? Y->rows() : ConstView{},
                   all.out<T>(K, left.rows, right.rows));
}

void bind_operations(py::module_& module) {
  py::class_<Kernel, py::smart_holder>(module, "Kernel")
      .def("matrix",
           [](const Kernel& kernel, const Array& X, const OptionalArray& Y, py::array& K) {
             return (K.itemsize() == sizeof(float) ? write_matrices<float>
                                                   : write_matrices<double>)(kernel, X, Y, K);
           })
      .def("checked_diag",
           [](const Kernel& kernel, const Array& X, bool single) -> OptionalArray {
             const ConstView points = X.rows();
             Array out = Array::empty({X.shape(), X.shape() + X.ndim() - 1});
             const auto fits = single ? diagonal_fits<float> : diagonal_fits<double>;
             return call_core(fits, kernel, points, out.out()) ? OptionalArray(out) : std::nullopt;
           })
      .def("matrix_vjp",
           [](const Kernel& kernel, const Array& G, const Array& X, const OptionalArray& Y) {
             const Pairs pairs = pairs_of(X, Y);
             SharedArrays own(kernel, pairs.X);
             Array dY = Y ? Array::zeros({pairs.Y.rows, pairs.Y.cols}) : own.Z;
             call_core(kernel_matrix_vjp, kernel, G.matrix(), pairs, own.Z.writable_matrix(),
                       dY.writable_matrix(), own.parameters.out());
             return py::make_tuple(own.Z, dY, own.parameters);
           })
      .def("product",
           [](const Kernel& kernel, const Array& X, const OptionalArray& Y, const Array& V) {
             Array out = Array::empty({X.shape(0), V.shape(1)});
             call_core(kernel_product, kernel, pairs_of(X, Y), V.matrix(), out.writable_matrix());
             return out;
           })
      .def("diag",
           [](const Kernel& kernel, const Array& X) {
             Array out = Array::empty({X.shape(0)});
             call_core(&Kernel::diag, kernel, X.matrix(), out.out());
             return out;
           })
      .def("diag_vjp", [](const Kernel& kernel, const Array& G, const Array& X) {
        SharedArrays own(kernel, X.matrix());
        call_core(&Kernel::diag_vjp, kernel, G.in("G", X.shape(0)), X.matrix(),
                  own.Z.writable_matrix(), own.parameters.out());
        return py::make_tuple(own.Z, own.parameters);
      });

  module.def(
      "exact_gp", [](const Kernel& kernel, const Array& X, const Array& Y, const Array& noise) {
        SharedArrays own(kernel, X.matrix());
        Array dY = Array::empty({Y.shape(0), Y.shape(1)}), dnoise = Array::empty({X.shape(0)});
        const ExactGradient gradient{own.Z.writable_matrix(), dY.writable_matrix(), dnoise.out(),
                                     own.parameters.out()};
        const double value = call_core(exact_gp, kernel, X.matrix(), Y.matrix(),
                                       noise.in("noise", X.shape(0)), gradient);
        return py::make_tuple(value, own.Z, dY, dnoise, own.parameters);
      });
}

void bind_factories(py::module_& module) {
  py::enum_<Profile::Kind>(module, "Profile")
      .value("rbf", Profile::rbf)
      .value("matern12", Profile::matern12)
      .value("matern32", Profile::matern32)
      .value("matern52", Profile::matern52)
      .value("rational_quadratic", Profile::rational_quadratic);
  module.def("stationary_kernel", [](Numbers lengthscale, Dimensions active, Profile::Kind kind,
                                     double alpha, double variance) {
    return stationary_kernel({lengthscale, active}, {kind, alpha}, variance);
  });
  module.def("compiled_kernel", [](Numbers lengthscale, Dimensions active, std::uintptr_t value,
                                   std::uintptr_t slope, double variance) {
    return stationary_kernel({lengthscale, active},
                             {Profile::custom, 0, Function(value), Function(slope)}, variance);
  });
  module.def("periodic_kernel",
             [](Numbers lengthscale, Dimensions active, Numbers period, double variance) {
               return periodic_kernel({lengthscale, active}, period, variance);
             });
  module.def("linear_kernel",
             [](Numbers variance, Dimensions active) { return linear_kernel({variance, active}); });
  module.def("constant_kernel", constant_kernel);
  module.def("white_kernel", white_kernel);
  module.def("sum_kernel", sum_kernel);
  module.def("product_kernel", product_kernel);
  module.def("cubature_kernel", cubature_kernel);
}

}  // namespace

void bind_kernels(py::module_& module) {
  bind_operations(module);
  bind_factories(module);
}

}  // namespace psicore::bindings
