#include "arrays.hpp"
#include "psicore/blas.hpp"
#include "psicore/errors.hpp"
#include "psicore/extremes.hpp"

namespace psicore::bindings {
namespace {

// The core's BLAS is SciPy's, which psicore._blas imports when a large matrix first needs it.
BlasTable acquire_blas() {
  const py::gil_scoped_acquire gil;
  const auto blas = py::module_::import("psicore._blas");
  const auto routine = [&](const char* name) {
    return blas.attr("capsule")(name).cast<py::capsule>().get_pointer();
  };
  const BlasTable table{blas.attr("ILP64").cast<bool>(), routine("dgemm")};
  blas.attr("one_thread").attr("acquire")();
  return table;
}

void release_blas() {
  const py::gil_scoped_acquire gil;
  try {
    py::module_::import("psicore._blas").attr("one_thread").attr("release")();
  } catch (py::error_already_set& error) {  // this runs in a destructor
    if (error.matches(PyExc_KeyboardInterrupt)) return PyErr_SetInterrupt();
    error.discard_as_unraisable("restoring the BLAS threads");
  }
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const NotPositiveDefinite& error) {
    py::set_error(py::module_::import("numpy.linalg").attr("LinAlgError"), error.what());
  } catch (const TooLarge& error) {
    py::set_error(PyExc_MemoryError, error.what());
  }
}

}  // namespace

void bind_runtime(py::module_& module) {
  py::register_local_exception_translator(translate);
  set_blas_host({acquire_blas, release_blas});

  module.attr("version") = PSICORE_VERSION;
  module.attr("compiler") = PSICORE_COMPILER;
  module.attr("isa") = active_isa();
  module.attr("available_isas") = available_isas();
  module.attr("has_openmp") = has_openmp();
  module.def("max_threads", max_threads);
  module.def("require_memory", require_memory);
  module.def("extremes", [](const Array& A) {
    const Extremes found = extremes({A.in(), 1, A.size(), A.size()});
    return py::make_tuple(found.low, found.high, found.has_nan);
  });
}

}  // namespace psicore::bindings
