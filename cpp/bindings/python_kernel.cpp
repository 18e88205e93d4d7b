// A Kernel whose methods are Python's: psicore/kernels/_custom.py is the other side.
#include "arrays.hpp"
#include "psicore/kernels.hpp"

namespace psicore::bindings {
namespace {

// Python gets copies, since it may keep them longer than the core keeps its arrays.
Array to_python(ConstView view) { return Array::copy_of(view); }

void add_from_python(const char* name, py::handle result, View to) {
  const auto array = result.cast<Array>();
  const ConstView from = array.matrix();
  require_shape(name, from, to.rows, to.cols);
  add(from, to);
}

void set_from_python(const char* name, py::handle result, View to) {
  fill(to, 0);
  add_from_python(name, result, to);
}

template <class T>
MatrixView<T> as_row(T* data, Index size) {
  return {data, 1, size, size};
}

class PythonMoments final : public Moments {
 public:
  PythonMoments(py::handle callbacks, Index parameter_count, ConstView Z)
      : callbacks_(callbacks), parameter_count_(parameter_count), Z_(Z) {}

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    const py::gil_scoped_acquire gil;
    mean_ = mean;
    var_ = var;
    const py::tuple result = call("first_moments");
    set_from_python("the kernel's psi0", result[0], as_row(psi0, mean.cols));
    set_from_python("the kernel's transposed psi1", result[1], psi1);
  }

  void add_second(ConstView weights, View sums) override {
    const py::gil_scoped_acquire gil;
    add_from_python("the kernel's covariances", call("second_moments", to_python(weights)), sums);
  }

  void contract(ConstView G, View out) override {
    const py::gil_scoped_acquire gil;
    add_from_python("the kernel's contracted covariances", call("contract", to_python(G), out.rows),
                    out);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const py::gil_scoped_acquire gil;
    const py::tuple result =
        call("moments_vjp", to_python(weights), to_python(as_row(cotangents.psi0, dmean.cols)),
             to_python(cotangents.psi1), to_python(cotangents.second));
    set_from_python("the transposed gradient of mean", result[0], dmean);
    set_from_python("the transposed gradient of var", result[1], dvar);
    add_from_python("the gradient of Z", result[2], shared.Z);
    add_from_python("the parameters' gradient", result[3],
                    as_row(shared.parameters, parameter_count_));
  }

 private:
  template <class... Args>
  py::object call(const char* method, const Args&... args) const {
    return callbacks_.attr(method)(to_python(mean_), to_python(var_), to_python(Z_), args...);
  }

  const py::handle callbacks_;
  const Index parameter_count_;
  const ConstView Z_;
  ConstView mean_{}, var_{};
};

class PythonAssembly final : public Assembly {
 public:
  PythonAssembly(py::handle callbacks, Index parameter_count, Pairs pairs)
      : callbacks_(callbacks), parameter_count_(parameter_count), pairs_(pairs) {}

  void block(Index i, Index j, View K) const override {
    const py::gil_scoped_acquire gil;
    set_from_python("the kernel's matrix", call("matrix", i, j, K), K);
  }

  void block_vjp(Index i, Index j, ConstView G, BlockGradient gradient) const override {
    const py::gil_scoped_acquire gil;
    const py::tuple result = call("matrix_vjp", i, j, G, to_python(G));
    add_from_python("the gradient of X", result[0], gradient.X);
    add_from_python("the transposed gradient of Y", result[1], gradient.Yt);
    add_from_python("the parameters' gradient", result[2],
                    as_row(gradient.parameters, parameter_count_));
  }

 private:
  template <class... Args>
  py::object call(const char* method, Index i, Index j, ConstView block,
                  const Args&... args) const {
    return callbacks_.attr(method)(args..., to_python(pairs_.X.row_range(i, block.rows)),
                                   to_python(pairs_.Y.row_range(j, block.cols)));
  }

  const py::handle callbacks_;
  const Index parameter_count_;
  const Pairs pairs_;
};

class PythonKernel final : public Kernel {
 public:
  PythonKernel(py::object callbacks, Index parameter_count, bool has_moments)
      : callbacks_(std::move(callbacks)),
        parameter_count_(parameter_count),
        has_moments_(has_moments) {}

  Index parameter_count() const override { return parameter_count_; }

  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    return std::make_unique<PythonAssembly>(callbacks_, parameter_count_, pairs);
  }

  void diag(ConstView X, double* out) const override {
    const py::gil_scoped_acquire gil;
    set_from_python("the kernel's diagonal", callbacks_.attr("diag")(to_python(X)),
                    as_row(out, X.rows));
  }

  void diag_vjp(const double* G, ConstView X, View dX, double* dparameters) const override {
    const py::gil_scoped_acquire gil;
    const py::tuple result =
        callbacks_.attr("diag_vjp")(to_python(as_row(G, X.rows)), to_python(X));
    add_from_python("the gradient of X", result[0], dX);
    add_from_python("the parameters' gradient", result[1], as_row(dparameters, parameter_count_));
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index weightings) const override {
    return has_moments_ ? std::make_unique<PythonMoments>(callbacks_, parameter_count_, Z)
                        : Kernel::moments(Z, weightings);
  }

 private:
  const py::object callbacks_;
  const Index parameter_count_;
  const bool has_moments_;
};

}  // namespace

void bind_python_kernel(py::module_& module) {
  module.def("python_kernel",
             [](py::object callbacks, Index parameter_count, bool has_moments) -> KernelPtr {
               return std::make_shared<PythonKernel>(std::move(callbacks), parameter_count,
                                                     has_moments);
             });
}

}  // namespace psicore::bindings
