// What a Kernel does unless it knows better.
#include <stdexcept>

#include "psi/moments.hpp"
#include "runtime/message.hpp"

namespace psicore {

std::unique_ptr<Moments> Kernel::moments(ConstView, Index) const { refuse_closed_form(); }

std::unique_ptr<Moments> Kernel::raw_moments(ConstView Z) const {
  return uncentred(moments(Z, 1), Z.rows);
}

void Kernel::list_terms(Index offset, std::vector<Term>& terms) const {
  terms.push_back({this, offset, Term::other});
}

void refuse_closed_form() {
  throw std::invalid_argument(
      "the Psi statistics of this kernel have no closed form: those of RBF, Linear, Constant, "
      "White and their sums do. "
      "Wrap it in kernels.Cubature to approximate them");
}

std::vector<PerDimension::Entry> PerDimension::entries(const char* name, Index dimensions) const {
  const Index given = values.size(), count = active.empty() ? dimensions : active.size();
  if (given != 1 && given != count) {
    throw std::invalid_argument(message("%s has %td entries, but the inputs have %td %scolumns",
                                        name, given, count, active.empty() ? "" : "active "));
  }
  std::vector<Entry> result(count);
  for (Index i = 0; i < count; ++i) {
    const Index dimension = active.empty() ? i : active[i], parameter = given == 1 ? 0 : i;
    if (dimension < 0 || dimension >= dimensions) {
      throw std::invalid_argument(
          message("active_dims has %td, but the inputs have %td columns", dimension, dimensions));
    }
    result[i] = {dimension, parameter, values[parameter]};
  }
  return result;
}

}  // namespace psicore
