// The special functions as NumPy ufuncs.
#include "psicore/special.hpp"

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

namespace psicore::bindings {
namespace {

namespace py = pybind11;
using special::Function, special::Sequence;

template <Function function, int kArity, class T>
void loop(char** data, const npy_intp* count, const npy_intp* steps, void*) {
  constexpr Index kSize = sizeof(T);
  Sequence<const T> arguments[kArity];
  for (int k = 0; k < kArity; ++k) arguments[k] = {reinterpret_cast<T*>(data[k]), steps[k] / kSize};
  const Sequence<T> out{reinterpret_cast<T*>(data[kArity]), steps[kArity] / kSize};
  special::evaluate(function, *count, arguments, out);
}

template <Function function, int kArity, class T>
void add_loop(py::handle ufunc, PyArray_DTypeMeta* type) {
  PyArrayMethod_StridedLoop* strided = [](PyArrayMethod_Context*, char* const* data,
                                          const npy_intp* count, const npy_intp* steps,
                                          NpyAuxData*) {
    loop<function, kArity, T>(const_cast<char**>(data), count, steps, nullptr);
    return 0;
  };
  PyArray_DTypeMeta* types[] = {type, type, type, type};
  PyType_Slot slots[] = {{NPY_METH_strided_loop, reinterpret_cast<void*>(strided)}, {0, nullptr}};
  // Lanes whose results are thrown away raise floating-point flags, which NumPy must not report.
  PyArrayMethod_Spec spec{"psicore", kArity, 1, NPY_NO_CASTING, NPY_METH_NO_FLOATINGPOINT_ERRORS,
                          types,     slots};
  if (PyUFunc_AddLoopFromSpec(ufunc.ptr(), &spec) < 0) throw py::error_already_set();
}

template <Function function, int kArity>
void add_ufunc(py::module_& module, const char* name) {
  static PyUFuncGenericFunction loops[] = {loop<function, kArity, float>,
                                           loop<function, kArity, double>};
  static char types[2 * (kArity + 1)];
  for (int i = 0; i < 2 * (kArity + 1); ++i) types[i] = i <= kArity ? NPY_FLOAT : NPY_DOUBLE;
  module.def(name, [name](const std::string& text) {
    static const std::string doc = text;  // NumPy keeps the pointer
    const auto ufunc = py::reinterpret_steal<py::object>(PyUFunc_FromFuncAndData(
        loops, nullptr, types, 0, kArity, 1, PyUFunc_None, name, doc.c_str(), 0));
    if (!ufunc) throw py::error_already_set();
    add_loop<function, kArity, float>(ufunc, &PyArray_FloatDType);
    add_loop<function, kArity, double>(ufunc, &PyArray_DoubleDType);
    // Counted any sooner, the types would get loops that report flags. They drive promotion.
    reinterpret_cast<PyUFuncObject*>(ufunc.ptr())->ntypes = 2;
    return ufunc;
  });
}

// As SciPy's quadrature calls it: the last argument comes first.
template <auto function, int kArity>
double as_integrand(int count, const double* x) {
  if (count != kArity) return NAN;
  if constexpr (kArity == 1) return function(x[0]);
  if constexpr (kArity == 2) return function(x[1], x[0]);
  if constexpr (kArity == 3) return function(x[1], x[2], x[0]);
}

}  // namespace

// special_ufuncs.name(docstring) makes the ufunc.
void bind_special(py::module_& parent) {
  if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0) throw py::error_already_set();
  py::module_ module = parent.def_submodule("special_ufuncs");
#define PSICORE_BIND(name, arity) add_ufunc<Function::name, arity>(module, #name);
  PSICORE_ELEMENTWISE_FUNCTIONS(PSICORE_BIND)

  py::dict addresses;
#define PSICORE_ADDRESSES(name, arity)                             \
  addresses[#name] = py::make_tuple(std::uintptr_t(special::name), \
                                    std::uintptr_t(as_integrand<special::name, arity>));
  PSICORE_SPECIAL_FUNCTIONS(PSICORE_ADDRESSES)
  parent.attr("special_addresses") = addresses;
}

}  // namespace psicore::bindings
