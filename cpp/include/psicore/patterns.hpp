// Columns of Y that are missing in the same rows share all their M x M work.
#pragma once

#include <vector>

#include "psicore/matrix.hpp"

namespace psicore {

// The columns of Y, grouped by the rows in which they are NaN.
class Patterns {
 public:
  // The bound sees a complete Y only through Y Yᵀ and its width. So a factor of Y Yᵀ can stand for
  // a wide Y, with the columns that it lacks counted as `zero_columns`.
  explicit Patterns(ConstView Y, Index zero_columns = 0);

  Index size() const { return Index(groups_.size()); }
  Index column_count() const { return column_count_; }
  Index zero_columns() const { return zero_columns_; }
  const std::vector<Index>& columns(Index pattern) const { return groups_[pattern]; }

 private:
  Index column_count_, zero_columns_;
  std::vector<std::vector<Index>> groups_;
};

}  // namespace psicore
