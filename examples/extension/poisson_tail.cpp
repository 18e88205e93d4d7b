// Another Python extension, built on the core that psicore's wheel carries.
#include <pybind11/pybind11.h>

#include <psicore/special.hpp>

PYBIND11_MODULE(poisson_tail, module) {
  module.def("at_least",
             [](int count, double mean) { return psicore::special::gammainc(count, mean); });
}
