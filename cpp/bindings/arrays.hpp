// NumPy arrays as the core's views, and calls into the core without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "psicore/kernel.hpp"
#include "psicore/psi.hpp"
#include "psicore/runtime.hpp"

namespace psicore::bindings {

namespace py = pybind11;

template <class T>
bool is_packed(PyObject* object) {
  return py::array_t<T, py::array::c_style>::check_(object) &&
         py::detail::check_flags(object, py::detail::npy_api::NPY_ARRAY_ALIGNED_);
}

// An argument that must already be an aligned, C-ordered float64 array. Converting is the Python
// layer's job, and array_t's converter would cost a microsecond an argument.
class Array : public py::array {
 public:
  PYBIND11_OBJECT(Array, py::array, is_packed<double>)

  Array() = default;
  static Array empty(ShapeContainer shape) {
    return py::reinterpret_steal<Array>(py::array_t<double>(std::move(shape)).release());
  }
  static Array zeros(ShapeContainer shape) {
    Array array = empty(std::move(shape));
    std::fill_n(array.out(), array.size(), 0.0);
    return array;
  }
  static Array copy_of(ConstView view) {
    Array array = empty({view.rows, view.cols});
    copy(view, array.writable_matrix());
    return array;
  }

  const double* in() const { return static_cast<const double*>(data()); }
  double* out() { return static_cast<double*>(mutable_data()); }

  const double* in(const char* name, Index expected_size) const {
    require_shape(name, {nullptr, size(), 1, 1}, expected_size, 1);
    return in();
  }
  // With all axes but the last as one
  ConstView rows() const {
    const Index cols = shape(ndim() - 1);
    return {in(), std::accumulate(shape(), shape() + ndim() - 1, Index{1}, std::multiplies()), cols,
            cols};
  }
  ConstView matrix() const {
    if (ndim() != 2) throw py::value_error("expected a two-dimensional array");
    return rows();
  }
  View writable_rows() { return writable(rows()); }
  View writable_matrix() { return writable(matrix()); }

 private:
  View writable(ConstView view) { return {out(), view.rows, view.cols, view.stride}; }
};

using OptionalArray = std::optional<Array>;

inline GaussianRows rows_of(const Array& mean, const OptionalArray& var) {
  return {mean.matrix(), var ? var->matrix() : ConstView{}};
}

// New arrays for the gradients of the rows, and of what they share.
struct RowArrays {
  Array mean, var;

  explicit RowArrays(GaussianRows x)
      : mean(Array::empty({x.mean.rows, x.mean.cols})),
        var(Array::empty({x.var.rows, x.mean.cols})) {}
  RowGradient views() { return {mean.writable_matrix(), var.writable_matrix()}; }
};

struct SharedArrays {
  Array Z, parameters;

  SharedArrays(const Kernel& kernel, ConstView inducing)
      : Z(Array::zeros({inducing.rows, inducing.cols})),
        parameters(Array::zeros({kernel.parameter_count()})) {}
  SharedGradient views() { return {Z.writable_matrix(), parameters.out()}; }
};

// Calls function(args...) with the GIL released; Ctrl-C stops it. The arguments are evaluated
// before that, so they may touch Python objects.
template <class Function, class... Args>
auto call_core(const Function& function, Args&&... args) {
  const InterruptScope interruptible([] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  const py::gil_scoped_release released;
  return std::invoke(function, std::forward<Args>(args)...);
}

}  // namespace psicore::bindings

template <>
struct pybind11::detail::handle_type_name<psicore::bindings::Array> {
  static constexpr auto name = const_name("numpy.typing.NDArray[numpy.float64]");
};

// Arrays inside a model that came off the wire, or out of a mapped pickle, may start anywhere.
template <>
struct pybind11::detail::type_caster<psicore::bindings::Array>
    : pyobject_caster<psicore::bindings::Array> {
  bool load(handle source, bool convert) {
    return pyobject_caster::load(source, convert) ||
           (array_t<double, array::c_style>::check_(source) &&
            pyobject_caster::load(source.attr("copy")(), convert));
  }
};
