#include "arrays.hpp"
#include "psicore/rbf.hpp"

namespace psicore::bindings {

void bind_kernels(py::module_& module) {
  py::class_<Kernel>(module, "Kernel")
      .def("matrix",
           [](const Kernel& kernel, const Array& X, const Array& Y) {
             require_memory(double(X.shape(0)) * Y.shape(0), "the kernel matrix");
             Array K = Array::empty({X.shape(0), Y.shape(0)});
             call_core(&Kernel::matrix, kernel, X.matrix(), Y.matrix(), K.writable_matrix());
             return K;
           })
      .def("matrix_vjp", [](const Kernel& kernel, const Array& G, const Array& X, const Array& Y) {
        Array dX = Array::zeros({X.shape(0), X.shape(1)});
        SharedArrays rest(kernel, Y.matrix());
        call_core(&Kernel::matrix_vjp, kernel, G.matrix(), X.matrix(), Y.matrix(),
                  dX.writable_matrix(), rest.Z.writable_matrix(), rest.parameters.out());
        return py::make_tuple(dX, rest.Z, rest.parameters);
      });

  py::class_<Rbf, Kernel>(module, "Rbf")
      .def(py::init([](const Array& lengthscale, double variance) {
        return Rbf({lengthscale.in(), lengthscale.in() + lengthscale.size()}, variance);
      }));
}

}  // namespace psicore::bindings
