// Columns of Y that are missing in the same rows share all their M x M work.
#pragma once

#include <vector>

#include "psicore/matrix.hpp"

namespace psicore {

// The columns of Y, grouped by the rows in which they are NaN.
class Patterns {
 public:
  explicit Patterns(ConstView Y);

  Index size() const { return Index(groups_.size()); }
  Index column_count() const { return column_count_; }
  const std::vector<Index>& columns(Index pattern) const { return groups_[pattern]; }

 private:
  Index column_count_;
  std::vector<std::vector<Index>> groups_;
};

}  // namespace psicore
