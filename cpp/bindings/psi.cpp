#include "arrays.hpp"

namespace psicore::bindings {

void bind_psi(py::module_& module) {
  module.def("psi_statistics",
             [](const Kernel& kernel, const Array& mean, const OptionalArray& var, const Array& Z) {
               const Index N = mean.shape(0), M = Z.shape(0);
               Array psi0 = Array::empty({N}), psi1 = Array::empty({N, M});
               Array psi2 = Array::empty({M, M});
               call_core(psi_statistics, kernel, rows_of(mean, var), Z.matrix(), psi0.out(),
                         psi1.writable_matrix(), psi2.writable_matrix());
               return py::make_tuple(psi0, psi1, psi2);
             });

  module.def("psi_statistics_vjp", [](const Array& dpsi0, const Array& dpsi1, const Array& dpsi2,
                                      const Kernel& kernel, const Array& mean,
                                      const OptionalArray& var, const Array& Z) {
    RowArrays dx(rows_of(mean, var));
    SharedArrays shared(kernel, Z.matrix());
    call_core(psi_statistics_vjp, dpsi0.in("dpsi0", mean.shape(0)), dpsi1.matrix(), dpsi2.matrix(),
              kernel, rows_of(mean, var), Z.matrix(), dx.views(), shared.views());
    return py::make_tuple(dx.mean, dx.var, shared.Z, shared.parameters);
  });

  module.def("row_moments", [](const Kernel& kernel, const Array& mean, const OptionalArray& var,
                               const Array& Z, const Array& G) {
    const Index N = mean.shape(0), M = Z.shape(0), P = G.shape(0);
    Array psi0 = Array::empty({N}), psi1 = Array::empty({N, M}), forms = Array::empty({N, P});
    call_core(row_moments, kernel, rows_of(mean, var), Z.matrix(),
              ConstView{G.in("G", P * M * M), P * M, M, M}, psi0.out(), psi1.writable_matrix(),
              forms.writable_matrix());
    return py::make_tuple(psi0, psi1, forms);
  });

  module.def("row_moments_vjp",
             [](const Array& dpsi0, const Array& dpsi1, const Array& dforms, const Kernel& kernel,
                const Array& mean, const OptionalArray& var, const Array& Z, const Array& G) {
               const Index M = Z.shape(0), P = G.shape(0);
               RowArrays dx(rows_of(mean, var));
               call_core(row_moments_vjp, dpsi0.in("dpsi0", mean.shape(0)), dpsi1.matrix(),
                         dforms.matrix(), kernel, rows_of(mean, var), Z.matrix(),
                         ConstView{G.in("G", P * M * M), P * M, M, M}, dx.views());
               return py::make_tuple(dx.mean, dx.var);
             });

  module.def("subtract_standard_kl",
             [](const Array& mean, const Array& var, Array& dmean, Array& dvar) {
               return call_core(subtract_standard_kl, rows_of(mean, var),
                                RowGradient{dmean.writable_matrix(), dvar.writable_matrix()});
             });
}

}  // namespace psicore::bindings
