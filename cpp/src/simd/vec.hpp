// Vec<N> is N hardware vectors of doubles that act as one number. Every operation is issued for
// all N in turn, which gives a long formula the independent chains that fill the pipelines.
#pragma once

#include "runtime/sizes.hpp"
#include "simd/native.hpp"

#define PSICORE_LAMBDA __attribute__((always_inline))

#define PSICORE_PARTWISE(Result, expression)                                \
  Result result;                                                            \
  PSICORE_UNROLLED for (int i = 0; i < N; ++i) result.part[i] = expression; \
  return result

// With the default members, GCC keeps constants in memory and copies them 16 bytes at a time.
#define PSICORE_COPY_PARTWISE(Type)                                       \
  PSICORE_INLINE Type() {}                                                \
  PSICORE_INLINE Type(const Type& other) { *this = other; }               \
  PSICORE_INLINE Type& operator=(const Type& other) {                     \
    PSICORE_UNROLLED for (int i = 0; i < N; ++i) part[i] = other.part[i]; \
    return *this;                                                         \
  }

namespace psicore::PSICORE_ISA {

using native::kLanes, native::kLanesOf;

// The bits of a Vec<N>, or the outcome of a comparison: all ones where it holds.
template <int N>
struct Bits {
  native::Bits part[N];

  PSICORE_COPY_PARTWISE(Bits)
  PSICORE_INLINE Bits(std::uint64_t x) {
    PSICORE_UNROLLED for (int i = 0; i < N; ++i) part[i] = x + native::Bits{};
  }

#define PSICORE_OPERATOR(op)                                             \
  PSICORE_INLINE friend Bits operator op(const Bits& a, const Bits& b) { \
    PSICORE_PARTWISE(Bits, a.part[i] op b.part[i]);                      \
  }
  PSICORE_OPERATOR(+)
  PSICORE_OPERATOR(-)
  PSICORE_OPERATOR(&)
  PSICORE_OPERATOR(|)
  PSICORE_OPERATOR(^)
#undef PSICORE_OPERATOR

  PSICORE_INLINE Bits operator~() const { PSICORE_PARTWISE(Bits, ~part[i]); }
  PSICORE_INLINE Bits operator<<(int shift) const { PSICORE_PARTWISE(Bits, part[i] << shift); }
  PSICORE_INLINE Bits operator>>(int shift) const { PSICORE_PARTWISE(Bits, part[i] >> shift); }

  PSICORE_INLINE friend bool any(const Bits& mask) {
    native::Bits all = mask.part[0];
    PSICORE_UNROLLED for (int i = 1; i < N; ++i) all |= mask.part[i];
    return native::any(all);
  }
};

template <int N = 1, class T = double>
struct Vec {
  static constexpr Index kSize = N * kLanesOf<T>;
  native::RealOf<T> part[N];

  PSICORE_COPY_PARTWISE(Vec)
  PSICORE_INLINE Vec(T x) {
    PSICORE_UNROLLED for (int i = 0; i < N; ++i) part[i] = native::broadcast(x);
  }

  // Parts lie `step` numbers apart: by default end to end.
  PSICORE_INLINE static Vec load(const T* p, Index step = kLanesOf<T>) {
    PSICORE_PARTWISE(Vec, native::load(p + i * step));
  }
  PSICORE_INLINE void store(T* p, Index step = kLanesOf<T>) const {
    PSICORE_UNROLLED for (int i = 0; i < N; ++i) native::store(p + i * step, part[i]);
  }
  PSICORE_INLINE void add_to(T* p, Index step = kLanesOf<T>) const {
    (load(p, step) + *this).store(p, step);
  }

  PSICORE_INLINE static Vec from_bits(const Bits<N>& b) {
    PSICORE_PARTWISE(Vec, native::Real(b.part[i]));
  }
  PSICORE_INLINE Bits<N> bits() const { PSICORE_PARTWISE(Bits<N>, native::Bits(part[i])); }

#define PSICORE_OPERATOR(op)                                          \
  PSICORE_INLINE friend Vec operator op(const Vec& a, const Vec& b) { \
    PSICORE_PARTWISE(Vec, a.part[i] op b.part[i]);                    \
  }                                                                   \
  PSICORE_INLINE Vec& operator op## = (const Vec& other) { return *this = *this op other; }
  PSICORE_OPERATOR(+)
  PSICORE_OPERATOR(-)
  PSICORE_OPERATOR(*)
  PSICORE_OPERATOR(/)
#undef PSICORE_OPERATOR

#define PSICORE_OPERATOR(op)                                              \
  PSICORE_INLINE friend Bits<N> operator op(const Vec& a, const Vec& b) { \
    PSICORE_PARTWISE(Bits<N>, native::Bits(a.part[i] op b.part[i]));      \
  }
  PSICORE_OPERATOR(<)
  PSICORE_OPERATOR(>)
  PSICORE_OPERATOR(<=)
  PSICORE_OPERATOR(>=)
  PSICORE_OPERATOR(==)
  PSICORE_OPERATOR(!=)
#undef PSICORE_OPERATOR

  PSICORE_INLINE Vec operator-() const { PSICORE_PARTWISE(Vec, -part[i]); }

  PSICORE_INLINE friend Vec mul_add(const Vec& a, const Vec& b, const Vec& c) {
    PSICORE_PARTWISE(Vec, native::mul_add(a.part[i], b.part[i], c.part[i]));
  }
  PSICORE_INLINE friend Vec product_error(const Vec& a, const Vec& b, const Vec& product) {
    PSICORE_PARTWISE(Vec, native::product_error(a.part[i], b.part[i], product.part[i]));
  }
  PSICORE_INLINE friend Vec sqrt(const Vec& x) { PSICORE_PARTWISE(Vec, native::sqrt(x.part[i])); }
  PSICORE_INLINE friend Vec round(const Vec& x) { PSICORE_PARTWISE(Vec, native::round(x.part[i])); }
  // Both give b if either argument is NaN.
  PSICORE_INLINE friend Vec min(const Vec& a, const Vec& b) {
    PSICORE_PARTWISE(Vec, native::min(a.part[i], b.part[i]));
  }
  PSICORE_INLINE friend Vec max(const Vec& a, const Vec& b) {
    PSICORE_PARTWISE(Vec, native::max(a.part[i], b.part[i]));
  }
  PSICORE_INLINE friend Vec select(const Bits<N>& condition, const Vec& yes, const Vec& no) {
    PSICORE_PARTWISE(Vec, native::select(condition.part[i], yes.part[i], no.part[i]));
  }

  PSICORE_INLINE Vec abs() const { return from_bits(bits() & (~std::uint64_t{0} >> 1)); }

  PSICORE_INLINE Vec<1, T> sum_parts() const {
    Vec<1, T> total;
    total.part[0] = part[0];
    PSICORE_UNROLLED for (int i = 1; i < N; ++i) total.part[0] += part[i];
    return total;
  }
  PSICORE_INLINE T sum() const { return native::sum(sum_parts().part[0]); }
};

// N whole vectors in a row of an array, or the fewer than kLanes numbers that end it.
template <int N, bool kWhole = true, class T = double>
struct Span {
  using Value = Vec<N, T>;
  Index start, count;

  PSICORE_INLINE Span<1, kWhole, T> part(int i) const {
    return {start + i * kLanesOf<T>, kWhole ? kLanesOf<T> : count};
  }
  PSICORE_INLINE Value load(const T* row) const {
    if constexpr (kWhole) return Value::load(row + start);
    PSICORE_PARTWISE(Value, native::load_first(row + start, count));
  }
  PSICORE_INLINE void store(T* row, const Value& x) const {
    if constexpr (kWhole) return x.store(row + start);
    native::store_first(row + start, count, x.part[0]);
  }
  PSICORE_INLINE void add(T* row, const Value& x) const { store(row, load(row) + x); }

  // x, with `rest` in any lanes past the end of the row
  PSICORE_INLINE Value only(const Value& x, double rest = 0) const {
    if constexpr (kWhole) return x;
    constexpr double kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return select(Value::load(kLaneNumbers, 0) < double(count), x, rest);
  }
};

// Calls body.operator()<n>(start) on groups that cover [0, count): of n = kMost while they fit,
// then one smaller group. A group's size is thus known at compile time.
template <int kMost, class Body>
PSICORE_INLINE void for_groups(Index count, const Body& body, Index start = 0) {
  for (; start + kMost <= count; start += kMost) body.template operator()<kMost>(start);
  if constexpr (kMost > 1) for_groups<kMost - 1>(count, body, start);
}

// Calls body(span) on spans of up to kMost vectors that cover [0, size).
template <int kMost, class T = double, class Body>
PSICORE_INLINE void for_spans(Index size, const Body& body) {
  constexpr Index kStep = kLanesOf<T>;
  const Index rest = size % kStep;
  for_groups<kMost>(size / kStep, [&]<int N>(Index first) PSICORE_LAMBDA {
    body(Span<N, true, T>{first * kStep, N * kStep});
  });
  if (rest != 0) body(Span<1, false, T>{size - rest, rest});
}

}  // namespace psicore::PSICORE_ISA
