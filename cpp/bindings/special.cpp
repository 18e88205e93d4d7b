// The special functions as NumPy ufuncs.
#include "psicore/special.hpp"

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>
#include <numpy/ufuncobject.h>

#include <cfenv>

namespace psicore::bindings {
namespace {

namespace py = pybind11;
using special::Function, special::Sequence;

template <Function function, int kArity, class T>
void loop(char** data, const npy_intp* count, const npy_intp* steps, void*) {
  Sequence<const T> arguments[kArity];
  for (int k = 0; k < kArity; ++k)
    arguments[k] = {reinterpret_cast<T*>(data[k]), steps[k] / Index(sizeof(T))};
  special::evaluate(
      function, *count, arguments,
      Sequence<T>{reinterpret_cast<T*>(data[kArity]), steps[kArity] / Index(sizeof(T))});
  // Lanes whose results are thrown away raise flags, which NumPy would report.
  constexpr int kReported = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW;
  if (std::fetestexcept(kReported)) std::feclearexcept(kReported);
}

template <Function function, int kArity>
void add_ufunc(py::module_& module, const char* name) {
  static PyUFuncGenericFunction loops[] = {loop<function, kArity, float>,
                                           loop<function, kArity, double>};
  static char types[2 * (kArity + 1)];
  for (int i = 0; i < 2 * (kArity + 1); ++i) types[i] = i <= kArity ? NPY_FLOAT : NPY_DOUBLE;
  module.def(name, [name](const std::string& text) {
    static const std::string doc = text;  // NumPy keeps the pointer
    PyObject* ufunc = PyUFunc_FromFuncAndData(loops, nullptr, types, 2, kArity, 1, PyUFunc_None,
                                              name, doc.c_str(), 0);
    if (ufunc == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(ufunc);
  });
}

}  // namespace

// special_ufuncs.name(docstring) makes the ufunc.
void bind_special(py::module_& parent) {
  if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0) throw py::error_already_set();
  py::module_ module = parent.def_submodule("special_ufuncs");
#define PSICORE_BIND(name, arity) add_ufunc<Function::name, arity>(module, #name);
  PSICORE_SPECIAL_FUNCTIONS(PSICORE_BIND)
}

}  // namespace psicore::bindings
