// Transposition, a square of vectors at a time.
#pragma once

#include <utility>

#include "simd/vec.hpp"

namespace psicore::PSICORE_ISA {

// Swaps the off-diagonal kSize x kSize blocks of each square twice that size, then of their halves.
template <int kSize, class R, int... kLane>
PSICORE_INLINE void swap_blocks(R* rows, std::integer_sequence<int, kLane...> lanes) {
  constexpr int kCount = sizeof...(kLane);
  PSICORE_UNROLLED for (int i = 0; i < kCount; ++i) {
    if (i & kSize) continue;
    const R a = rows[i], b = rows[i + kSize];
    rows[i] = __builtin_shufflevector(a, b, (kLane & kSize ? kCount + kLane - kSize : kLane)...);
    rows[i + kSize] =
        __builtin_shufflevector(a, b, (kLane & kSize ? kCount + kLane : kLane + kSize)...);
  }
  if constexpr (kSize > 1) swap_blocks<kSize / 2>(rows, lanes);
}

// to[j][i] = from[i][j], for anything whose [] gives a row. Squares at the edges overlap the
// others.
template <class T, class From, class To>
PSICORE_INLINE void copy_transposed(const From& from, Index rows, Index cols, const To& to) {
  constexpr int kSide = kLanesOf<T>;
  const auto copy_squares = [&](Index height, Index width) PSICORE_LAMBDA {
    for (Index top = 0; top < rows; top += kSide) {
      for (Index left = 0; left < cols; left += kSide) {
        const Index i = smaller(top, rows - height), j = smaller(left, cols - width);
        native::RealOf<T> square[kSide];
        PSICORE_UNROLLED for (int k = 0; k < kSide; ++k) {
          const T* row = from[i + smaller(k, height - 1)] + j;
          square[k] = width == kSide ? native::load(row) : native::load_first(row, width);
        }
        swap_blocks<kSide / 2>(square, std::make_integer_sequence<int, kSide>());
        PSICORE_UNROLLED for (int k = 0; k < kSide; ++k) {
          if (k >= width) continue;
          T* row = to[j + k] + i;
          height == kSide ? native::store(row, square[k])
                          : native::store_first(row, height, square[k]);
        }
      }
    }
  };
  if (rows >= kSide && cols >= kSide) return copy_squares(kSide, kSide);
  copy_squares(smaller(rows, kSide), smaller(cols, kSide));
}

}  // namespace psicore::PSICORE_ISA
