#include "psicore/layer.hpp"

#include "arrays.hpp"
#include "psicore/posterior.hpp"

namespace psicore::bindings {
namespace {

std::unique_ptr<Layer> make_layer(const Kernel& kernel, const Array& Z, const Patterns& patterns,
                                  double jitter) {
  const ConstView inducing = Z.matrix();
  return call_core([&] { return std::make_unique<Layer>(kernel, inducing, patterns, jitter); });
}

Array accumulate(const Layer& layer, const Array& mean, const OptionalArray& var, const Array& Y) {
  Array sums = Array::zeros({layer.sums_size()});
  call_core(&Layer::accumulate, layer, rows_of(mean, var), Y.matrix(), sums.out());
  return sums;
}

py::tuple collapse(const Layer& layer, const Array& sums, double noise) {
  Array cotangents = Array::empty({layer.cotangents_size()});
  SharedArrays shared(layer.kernel(), layer.inducing());
  const Collapsed result = call_core(&Layer::collapse, layer, sums.in("sums", layer.sums_size()),
                                     noise, cotangents.out(), shared.views());
  return py::make_tuple(result.value, cotangents, result.dnoise, shared.Z, shared.parameters);
}

py::tuple pull_back(const Layer& layer, const Array& cotangents, const Array& mean,
                    const OptionalArray& var, const Array& Y, bool with_outputs) {
  RowArrays dx(rows_of(mean, var));
  SharedArrays shared(layer.kernel(), layer.inducing());
  Array dY = Array::empty({with_outputs ? Y.shape(0) : 0, Y.shape(1)});
  call_core(&Layer::pull_back, layer, cotangents.in("cotangents", layer.cotangents_size()),
            rows_of(mean, var), Y.matrix(), dx.views(),
            with_outputs ? dY.writable_matrix() : View{}, shared.views());
  return py::make_tuple(dx.mean, dx.var, dY, shared.Z, shared.parameters);
}

py::tuple posterior(const Layer& layer, const Array& cotangents) {
  const double* flat = cotangents.in("cotangents", layer.cotangents_size());
  return py::make_tuple(Array::copy_of(layer.mean_weights(flat)),
                        Array::copy_of(layer.inducing_factor()),
                        Array::copy_of(layer.precision_factors(flat)));
}

}  // namespace

void bind_layer(py::module_& module) {
  py::class_<Patterns>(module, "Patterns")
      .def(py::init([](const Array& Y, Index zero_columns) {
        return call_core([=](ConstView view) { return Patterns(view, zero_columns); }, Y.matrix());
      }))
      .def("__len__", &Patterns::size)
      .def("__iter__", [](const Patterns& patterns) {
        py::list groups;
        for (Index p = 0; p < patterns.size(); ++p) groups.append(patterns.columns(p));
        return py::iter(groups);
      });

  py::class_<Layer>(module, "Layer")
      .def(py::init(&make_layer), py::keep_alive<1, 2>(), py::keep_alive<1, 4>())
      .def("accumulate", accumulate)
      .def("collapse", collapse)
      .def("pull_back", pull_back)
      .def("posterior", posterior);

  module.def("variance_changes", [](const Array& L, const Array& factors, const Array& K) {
    Array changes = Array::empty({std::max(factors.shape(0), Index{1}), K.shape(1)});
    call_core(variance_changes, L.matrix(), factors.rows(), K.matrix(), changes.writable_matrix());
    return changes;
  });
  module.def("posterior_covariance", [](const Kernel& kernel, const Array& X, const Array& L,
                                        const Array& factors, const Array& K, Array& covariance) {
    call_core(posterior_covariance, kernel, X.matrix(), L.matrix(), factors.rows(), K.matrix(),
              covariance.writable_matrix());
  });
}

}  // namespace psicore::bindings
