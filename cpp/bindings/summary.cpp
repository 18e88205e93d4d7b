#include "psicore/summary.hpp"

#include "arrays.hpp"

namespace psicore::bindings {

void bind_summary(py::module_& module) {
  py::enum_<Spread>(module, "Spread")
      .value("none", Spread::none)
      .value("square", Spread::square)
      .value("outer", Spread::outer)
      .value("log", Spread::log);
  module.def("summarize", [](Spread kind, const Array& x, const OptionalArray& weights) {
    if (x.ndim() < 1 + (kind == Spread::outer)) throw py::value_error("x has too few axes");
    std::vector<Index> shape(x.shape() + 1, x.shape() + x.ndim());
    Array origin = Array::empty(shape), offset = Array::empty(shape);
    const Index rows = x.shape(0), cols = origin.size();
    const Index d = kind == Spread::outer ? shape.emplace_back(Index(shape.back())) : 1;
    Array spread = Array::empty(shape);
    const double count = call_core(summarize, kind, ConstView{x.in(), rows, cols, cols},
                                   weights ? weights->in("weights", rows) : nullptr,
                                   Summary{origin.out(), offset.out(), {spread.out(), cols, d, d}});
    return py::make_tuple(count, origin, offset, spread);
  });
  module.def("row_sums", [](const Array& A) {
    const ConstView rows = A.rows();
    Array sums = Array::empty({A.shape(), A.shape() + A.ndim() - 1});
    call_core(row_sums, rows, sums.out());
    return sums;
  });
  module.def("log_monomials", [](const Array& x, const Array& powers) {
    const ConstView rows = x.rows();
    if (rows.cols == 0) throw py::value_error("x has no columns");
    const std::vector<Index> shape(x.shape(), x.shape() + x.ndim() - 1);
    Array logs = Array::empty(shape), sums = Array::empty(shape);
    call_core(log_monomials, rows, powers.in("powers", rows.cols), logs.out(), sums.out());
    return py::make_tuple(logs, sums);
  });
  module.def("fit_dirichlet", [](const Array& mean, const Array& spread, Array& alpha) {
    return call_core(fit_dirichlet, mean.rows(), spread.rows(), alpha.writable_rows());
  });
}

}  // namespace psicore::bindings
