// A Kernel whose methods are Python's: psicore/kernels/_callbacks.py is the other side.
#include "arrays.hpp"

namespace psicore::bindings {
namespace {

// Python gets copies, since it may keep them longer than the core keeps its arrays.
Array to_python(ConstView view) { return Array::copy_of(view); }

void add_from_python(const char* name, py::handle result, View to) {
  const auto array = result.cast<Array>();
  const ConstView from = array.matrix();
  require_shape(name, from, to.rows, to.cols);
  for (Index i = 0; i < to.rows; ++i) {
    for (Index j = 0; j < to.cols; ++j) to[i][j] += from[i][j];
  }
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
  PythonMoments(py::handle callbacks, Index parameter_count, ConstView Z, SecondMoment kind)
      : callbacks_(callbacks), parameter_count_(parameter_count), Z_(Z), kind_(kind) {}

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
    add_from_python("the kernel's covariances", call("second_moments", to_python(weights), raw()),
                    sums);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const py::gil_scoped_acquire gil;
    const py::tuple result = call("moments_vjp", to_python(weights), raw(),
                                  to_python(as_row(cotangents.psi0, dmean.cols)),
                                  to_python(cotangents.psi1), to_python(cotangents.second));
    set_from_python("the transposed gradient of mean", result[0], dmean);
    set_from_python("the transposed gradient of var", result[1], dvar);
    add_from_python("the gradient of Z", result[2], shared.Z);
    add_from_python("the parameters' gradient", result[3],
                    as_row(shared.parameters, parameter_count_));
  }

 private:
  bool raw() const { return kind_ == SecondMoment::raw; }

  template <class... Args>
  py::object call(const char* method, const Args&... args) const {
    return callbacks_.attr(method)(to_python(mean_), to_python(var_), to_python(Z_), args...);
  }

  const py::handle callbacks_;
  const Index parameter_count_;
  const ConstView Z_;
  const SecondMoment kind_;
  ConstView mean_{}, var_{};
};

class PythonKernel final : public Kernel {
 public:
  PythonKernel(py::object callbacks, Index parameter_count)
      : callbacks_(std::move(callbacks)), parameter_count_(parameter_count) {}

  Index parameter_count() const override { return parameter_count_; }

  void matrix(ConstView X, ConstView Y, View K) const override {
    const py::gil_scoped_acquire gil;
    set_from_python("the kernel's matrix", callbacks_.attr("matrix")(to_python(X), to_python(Y)),
                    K);
  }

  void matrix_vjp(ConstView G, ConstView X, ConstView Y, View dX, View dY,
                  double* dparameters) const override {
    const py::gil_scoped_acquire gil;
    const py::tuple result =
        callbacks_.attr("matrix_vjp")(to_python(G), to_python(X), to_python(Y));
    add_from_python("the gradient of X", result[0], dX);
    add_from_python("the gradient of Y", result[1], dY);
    add_from_python("the parameters' gradient", result[2], as_row(dparameters, parameter_count_));
  }

  std::unique_ptr<Moments> moments(ConstView Z, SecondMoment kind, Index) const override {
    return std::make_unique<PythonMoments>(callbacks_, parameter_count_, Z, kind);
  }

 private:
  const py::object callbacks_;
  const Index parameter_count_;
};

}  // namespace

void bind_python_kernel(py::module_& module) {
  py::class_<PythonKernel, Kernel>(module, "PythonKernel").def(py::init<py::object, Index>());
}

}  // namespace psicore::bindings
