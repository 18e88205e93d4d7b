#include "psicore/patterns.hpp"

#include <cmath>
#include <cstdint>
#include <map>
#include <stdexcept>

#include "psicore/extremes.hpp"
#include "runtime/sizes.hpp"

namespace psicore {

Patterns::Patterns(ConstView Y, Index zero_columns)
    : column_count_(Y.cols), zero_columns_(zero_columns) {
  using Mask = std::vector<std::uint64_t>;
  const Index rows = extremes(Y).has_nan ? Y.rows : 0;  // complete columns need no telling apart
  std::vector<Mask> missing(Y.cols, Mask(ceil_div(rows, 64)));
  for (Index n = 0; n < rows; ++n) {
    for (Index d = 0; d < Y.cols; ++d) {
      missing[d][n / 64] |= std::uint64_t{std::isnan(Y[n][d])} << n % 64;
    }
  }
  std::map<Mask, Index> pattern_of;
  for (Index d = 0; d < Y.cols; ++d) {
    const auto [found, is_new] = pattern_of.try_emplace(std::move(missing[d]), size());
    if (is_new) groups_.emplace_back();
    groups_[found->second].push_back(d);
  }
  if (zero_columns != 0 && size() != 1)
    throw std::invalid_argument("zero columns need a Y with one pattern");
}

}  // namespace psicore
