#include "arrays.hpp"

namespace psicore::bindings {

void bind_psi(py::module_& module) {
  module.def("psi_statistics",
             [](const Kernel& kernel, const Array& mean, const Array& var, const Array& Z) {
               const Index N = mean.shape(0), M = Z.shape(0);
               Array psi0 = Array::empty({N}), psi1 = Array::empty({N, M});
               Array psi2 = Array::empty({M, M});
               call_core(psi_statistics, kernel, GaussianRows{mean.matrix(), var.matrix()},
                         Z.matrix(), psi0.out(), psi1.writable_matrix(), psi2.writable_matrix());
               return py::make_tuple(psi0, psi1, psi2);
             });

  module.def("psi_statistics_vjp",
             [](const Array& dpsi0, const Array& dpsi1, const Array& dpsi2, const Kernel& kernel,
                const Array& mean, const Array& var, const Array& Z) {
               RowArrays dx(mean.matrix());
               SharedArrays shared(kernel, Z.matrix());
               call_core(psi_statistics_vjp, dpsi0.in("dpsi0", mean.shape(0)), dpsi1.matrix(),
                         dpsi2.matrix(), kernel, GaussianRows{mean.matrix(), var.matrix()},
                         Z.matrix(), dx.views(), shared.views());
               return py::make_tuple(dx.mean, dx.var, shared.Z, shared.parameters);
             });

  module.def("subtract_standard_kl",
             [](const Array& mean, const Array& var, Array& dmean, Array& dvar) {
               return call_core(subtract_standard_kl, GaussianRows{mean.matrix(), var.matrix()},
                                RowGradient{dmean.writable_matrix(), dvar.writable_matrix()});
             });
}

}  // namespace psicore::bindings
