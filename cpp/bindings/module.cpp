#include <pybind11/pybind11.h>

namespace psicore::bindings {

void bind_runtime(pybind11::module_& module);
void bind_special(pybind11::module_& module);
void bind_linalg(pybind11::module_& module);
void bind_summary(pybind11::module_& module);
void bind_kernels(pybind11::module_& module);
void bind_python_kernel(pybind11::module_& module);
void bind_psi(pybind11::module_& module);
void bind_layer(pybind11::module_& module);

}  // namespace psicore::bindings

PYBIND11_MODULE(_core, module) {
  using namespace psicore::bindings;
  bind_runtime(module);
  bind_special(module);
  bind_linalg(module);
  bind_summary(module);
  bind_kernels(module);
  bind_python_kernel(module);
  bind_psi(module);
  bind_layer(module);
}
