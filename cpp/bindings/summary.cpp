#include "psicore/summary.hpp"

#include "arrays.hpp"

namespace psicore::bindings {

void bind_summary(py::module_& module) {
  py::enum_<Spread>(module, "Spread")
      .value("none", Spread::none)
      .value("square", Spread::square)
      .value("log", Spread::log);
  module.def("sum_deviations", [](Spread spread, const Array& x, const OptionalArray& weights,
                                  const Array& origin) {
    const Index rows = x.shape(0), cols = origin.size();
    Array sums = Array::empty({Index{2}, cols});
    call_core(sum_deviations, spread, ConstView{x.in("x", rows * cols), rows, cols, cols},
              weights ? weights->in("weights", rows) : nullptr, origin.in(),
              sums.writable_matrix());
    return sums;
  });
}

}  // namespace psicore::bindings
