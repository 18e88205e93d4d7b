// One hardware vector, and the few operations that the compilers' vector extensions lack.
// This is the only file that differs by instruction set.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "psicore/matrix.hpp"

#define PSICORE_UNROLLED _Pragma("GCC unroll 32")

namespace psicore::PSICORE_ISA::native {

#if defined(__AVX512F__)
constexpr Index kLanes = 8;
#define PSICORE_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
constexpr Index kLanes = 4;
#define PSICORE_X86(operation) _mm256_##operation
#elif defined(__x86_64__)
constexpr Index kLanes = 2;
#define PSICORE_X86(operation) _mm_##operation
#else
constexpr Index kLanes = 2;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#else
constexpr int kRegisters = 16;
#endif

template <class T>
struct Types {
  typedef T Real __attribute__((vector_size(8 * kLanes)));
  typedef T Unaligned __attribute__((vector_size(8 * kLanes), aligned(sizeof(T))));
};
template <class T>
using RealOf = typename Types<T>::Real;
template <class T>
constexpr Index kLanesOf = 8 * kLanes / sizeof(T);

// Floats have only what linear algebra needs.
using Real = RealOf<double>;
using Floats = RealOf<float>;
using Bits = std::uint64_t __attribute__((vector_size(8 * kLanes)));

template <class T>
PSICORE_INLINE RealOf<T> broadcast(T x) {
  return x - RealOf<T>{};  // x + 0 would lose the sign of -0
}
template <class T>
PSICORE_INLINE RealOf<T> load(const T* p) {
  return *reinterpret_cast<const typename Types<T>::Unaligned*>(p);
}
template <class T>
PSICORE_INLINE void store(T* p, RealOf<T> x) {
  *reinterpret_cast<typename Types<T>::Unaligned*>(p) = x;
}

// x, which GCC would otherwise load afresh for each instruction that uses it
template <class R>
PSICORE_INLINE R in_register(R x) {
#if defined(__x86_64__)
  asm("" : "+v"(x));
#endif
  return x;
}

#if defined(__AVX2__) || defined(__aarch64__)
constexpr bool kFused = true;
#else
constexpr bool kFused = false;
#endif

// a b + c, rounded once where the hardware can
PSICORE_INLINE Real mul_add(Real a, Real b, Real c) {
#if defined(__AVX2__)
  return PSICORE_X86(fmadd_pd)(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

PSICORE_INLINE Floats mul_add(Floats a, Floats b, Floats c) {
#if defined(__AVX2__)
  return PSICORE_X86(fmadd_ps)(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

PSICORE_INLINE Floats sqrt(Floats x) {
#if defined(__AVX512F__)
  return _mm512_maskz_sqrt_ps(0xffff, x);
#elif defined(__x86_64__)
  return PSICORE_X86(sqrt_ps)(x);
#else
  for (Index i = 0; i < kLanesOf<float>; ++i) x[i] = __builtin_sqrtf(x[i]);
  return x;
#endif
}

// a b - product exactly, where `product` is a b rounded
PSICORE_INLINE Real product_error(Real a, Real b, Real product) {
  if constexpr (kFused) return mul_add(a, b, -product);
  // Dekker's method, with halves cut by a mask so that nothing overflows
  constexpr std::uint64_t kHighBits = ~std::uint64_t{0} << 27;
  const Real a1 = Real(Bits(a) & kHighBits), a2 = a - a1, b1 = Real(Bits(b) & kHighBits),
             b2 = b - b1;
  return (((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2;
}

// `round` goes to the nearest integer, and `any` tests a comparison's outcome.
#if defined(__AVX512F__)
PSICORE_INLINE Real sqrt(Real x) { return _mm512_maskz_sqrt_pd(0xff, x); }
PSICORE_INLINE Real round(Real x) { return _mm512_maskz_roundscale_pd(0xff, x, _MM_FROUND_NO_EXC); }
PSICORE_INLINE bool any(Bits mask) { return _mm512_movepi64_mask(__m512i(mask)); }
#elif defined(__x86_64__)
PSICORE_INLINE Real sqrt(Real x) { return PSICORE_X86(sqrt_pd)(x); }
PSICORE_INLINE bool any(Bits mask) { return PSICORE_X86(movemask_pd)(Real(mask)); }
PSICORE_INLINE Real round(Real x) {
#if defined(__AVX2__)
  return _mm256_round_pd(x, _MM_FROUND_NO_EXC);
#else
  const Real big = Real((Bits(x) & Bits(broadcast(-0.0))) | Bits(broadcast(0x1p52)));
  return x * x < 0x1p104 ? (x + big) - big : x;
#endif
}
#elif defined(__aarch64__)
PSICORE_INLINE Real sqrt(Real x) { return vsqrtq_f64(x); }
PSICORE_INLINE Real round(Real x) { return vrndnq_f64(x); }
PSICORE_INLINE bool any(Bits mask) { return mask[0] | mask[1]; }
#else
PSICORE_INLINE Real sqrt(Real x) { return Real{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])}; }
PSICORE_INLINE Real round(Real x) { return Real{__builtin_rint(x[0]), __builtin_rint(x[1])}; }
PSICORE_INLINE bool any(Bits mask) { return mask[0] | mask[1]; }
#endif

PSICORE_INLINE Real select(Bits mask, Real yes, Real no) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return _mm256_blendv_pd(no, yes, Real(mask));
#else
  return Real((mask & Bits(yes)) | (~mask & Bits(no)));
#endif
}

// Both give b if either argument is NaN.
#if defined(__AVX512F__)  // the unmasked forms draw a false warning from GCC 12
PSICORE_INLINE Real min(Real a, Real b) { return _mm512_maskz_min_pd(0xff, a, b); }
PSICORE_INLINE Real max(Real a, Real b) { return _mm512_maskz_max_pd(0xff, a, b); }
#elif defined(__x86_64__)
PSICORE_INLINE Real min(Real a, Real b) { return PSICORE_X86(min_pd)(a, b); }
PSICORE_INLINE Real max(Real a, Real b) { return PSICORE_X86(max_pd)(a, b); }
#else
PSICORE_INLINE Real min(Real a, Real b) { return a < b ? a : b; }
PSICORE_INLINE Real max(Real a, Real b) { return a > b ? a : b; }
#endif

// table[2 i] and table[2 i + 1] for each lane's index i. Gather instructions are slower.
PSICORE_INLINE void look_up_pairs(const double* table, Bits index, Real& first, Real& second) {
  using Pair = double __attribute__((vector_size(16), aligned(8)));
  const auto at = [&](int lane) { return *reinterpret_cast<const Pair*>(table + 2 * index[lane]); };
#if defined(__AVX2__)
  const auto two = [&](int lane) { return _mm256_set_m128d(at(lane + 2), at(lane)); };
#endif
#if defined(__AVX512F__)
  const Real even = __builtin_shufflevector(two(0), two(4), 0, 1, 2, 3, 4, 5, 6, 7);
  const Real odd = __builtin_shufflevector(two(1), two(5), 0, 1, 2, 3, 4, 5, 6, 7);
  first = __builtin_shufflevector(even, odd, 0, 8, 2, 10, 4, 12, 6, 14);
  second = __builtin_shufflevector(even, odd, 1, 9, 3, 11, 5, 13, 7, 15);
#elif defined(__AVX2__)
  first = _mm256_unpacklo_pd(two(0), two(1));
  second = _mm256_unpackhi_pd(two(0), two(1));
#else
  first = Real{at(0)[0], at(1)[0]};
  second = Real{at(0)[1], at(1)[1]};
#endif
}

// The first `count` lanes only, for 0 < count < kLanes. The others load as zero.
#if defined(__AVX512F__)
PSICORE_INLINE Real load_first(const double* p, Index count) {
  return _mm512_maskz_loadu_pd(__mmask8((1 << count) - 1), p);
}
PSICORE_INLINE void store_first(double* p, Index count, Real x) {
  _mm512_mask_storeu_pd(p, __mmask8((1 << count) - 1), x);
}
PSICORE_INLINE Floats load_first(const float* p, Index count) {
  return _mm512_maskz_loadu_ps(__mmask16((1 << count) - 1), p);
}
PSICORE_INLINE void store_first(float* p, Index count, Floats x) {
  _mm512_mask_storeu_ps(p, __mmask16((1 << count) - 1), x);
}
#else
template <class T>
PSICORE_INLINE void store_first(T* p, Index count, RealOf<T> x) {
  p[0] = x[0];  // AMD's masked store is slower than this
  PSICORE_UNROLLED for (int i = 1; i < kLanesOf<T> - 1; ++i) {
    if (i < count) p[i] = x[i];
  }
}
#if defined(__AVX2__)
PSICORE_INLINE Real load_first(const double* p, Index count) {
  return _mm256_maskload_pd(p, __m256i{0, 1, 2, 3} < count);
}
PSICORE_INLINE Floats load_first(const float* p, Index count) {
  return _mm256_maskload_ps(p, __m256i(RealOf<int>{0, 1, 2, 3, 4, 5, 6, 7} < int(count)));
}
#else
PSICORE_INLINE Real load_first(const double* p, Index) { return Real{p[0], 0}; }
PSICORE_INLINE Floats load_first(const float* p, Index count) {
  return Floats{p[0], count > 1 ? p[1] : 0, count > 2 ? p[2] : 0, 0};
}
#endif
#endif

// Adding kGridRounder rounds to a multiple k of 2^-kGridBits, and power_of_two takes that sum and
// k to 2^k, for k up to 1000. `table` has 2^(i / 16), for CPUs that can look it up in registers.
#if defined(__AVX512F__)
constexpr int kGridBits = 4;
constexpr double kGridRounder = 0x1.8p48;
PSICORE_INLINE Real power_of_two(Real rounded, Real k, const double* table) {
  const Real fraction = _mm512_permutex2var_pd(load(table), __m512i(rounded), load(table + 8));
  return _mm512_maskz_scalef_pd(0xff, fraction, k);
}
#else
constexpr int kGridBits = 0;
constexpr double kGridRounder = 0x1.8p52 + 1023;
PSICORE_INLINE Real power_of_two(Real rounded, Real, const double*) {
  return Real(Bits(max(rounded, broadcast(0x1.8p52))) << 52);
}
#endif

PSICORE_INLINE float sum(Floats x) {
  float total = 0;
  PSICORE_UNROLLED for (int i = 0; i < kLanesOf<float>; i += 2) total += x[i] + x[i + 1];
  return total;
}

// Sums across lanes: of one vector, and of four at once, added to out[0..4) times `scale`.
#if defined(__AVX2__)
PSICORE_INLINE __m256d fold(Real x) {
#if defined(__AVX512F__)
  return __builtin_shufflevector(x, x, 0, 1, 2, 3) + __builtin_shufflevector(x, x, 4, 5, 6, 7);
#else
  return x;
#endif
}
PSICORE_INLINE double sum(Real x) {
  const __m256d four = fold(x);
  const __m128d two = _mm256_castpd256_pd128(four) + _mm256_extractf128_pd(four, 1);
  return two[0] + two[1];
}
PSICORE_INLINE __m256d pair_up(Real a, Real b) {
#if defined(__AVX512F__)
  return fold(_mm512_mask_blend_pd(0xaa, a, b) + _mm512_maskz_shuffle_pd(0xff, a, b, 0x55));
#else
  return _mm256_blend_pd(a, b, 0b1010) + _mm256_shuffle_pd(a, b, 0b0101);
#endif
}
PSICORE_INLINE void add_sums(const Real (&x)[4], double scale, double* out) {
  const __m256d ab = pair_up(x[0], x[1]), cd = pair_up(x[2], x[3]);
  const __m256d sums = _mm256_blend_pd(ab, cd, 0b1100) + _mm256_permute2f128_pd(ab, cd, 0x21);
  _mm256_storeu_pd(out, _mm256_fmadd_pd(sums, _mm256_set1_pd(scale), _mm256_loadu_pd(out)));
}
#else
PSICORE_INLINE double sum(Real x) { return x[0] + x[1]; }
PSICORE_INLINE void add_sums(const Real (&x)[4], double scale, double* out) {
  for (int i = 0; i < 4; i += 2) {
    const Real sums = Real{x[i][0], x[i + 1][0]} + Real{x[i][1], x[i + 1][1]};
    store(out + i, mul_add(sums, broadcast(scale), load(out + i)));
  }
}
#endif

}  // namespace psicore::PSICORE_ISA::native
