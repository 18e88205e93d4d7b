// The AVX-512 instructions of simd/native.hpp as loops over lanes. With them the eight-lane code,
// its tile shapes and its table of powers can be tested on a CPU that has only AVX2.
#pragma once

#include <immintrin.h>

#define __AVX512F__ 1

// A vector whose lane i is `value`
#define MIMIC(Vector, value)                                        \
  [&] {                                                             \
    Vector lanes;                                                   \
    for (unsigned i = 0; i < sizeof lanes / sizeof lanes[0]; ++i) { \
      lanes[i] = (value);                                           \
    }                                                               \
    return lanes;                                                   \
  }()
#define MIMIC_HAS(mask) ((mask) >> i & 1)

#undef _mm512_maskz_roundscale_pd
#undef _mm512_maskz_shuffle_pd
#undef _mm512_mask_blend_pd
#define _mm512_fmadd_pd(a, b, c) MIMIC(__m512d, __builtin_fma(a[i], b[i], c[i]))
#define _mm512_fmadd_ps(a, b, c) MIMIC(__m512, __builtin_fmaf(a[i], b[i], c[i]))
#define _mm512_maskz_sqrt_pd(all, x) MIMIC(__m512d, __builtin_sqrt(x[i]))
#define _mm512_maskz_sqrt_ps(all, x) MIMIC(__m512, __builtin_sqrtf(x[i]))
#define _mm512_maskz_roundscale_pd(all, x, mode) MIMIC(__m512d, __builtin_nearbyint(x[i]))
#define _mm512_maskz_min_pd(all, a, b) MIMIC(__m512d, a[i] < b[i] ? a[i] : b[i])
#define _mm512_maskz_max_pd(all, a, b) MIMIC(__m512d, a[i] > b[i] ? a[i] : b[i])
#define _mm512_maskz_loadu_pd(mask, p) MIMIC(__m512d, MIMIC_HAS(mask) ? p[i] : 0)
#define _mm512_maskz_loadu_ps(mask, p) MIMIC(__m512, MIMIC_HAS(mask) ? p[i] : 0)
#define _mm512_mask_storeu_pd(p, mask, x) MIMIC(__m512d, MIMIC_HAS(mask) ? p[i] = x[i] : 0)
#define _mm512_mask_storeu_ps(p, mask, x) MIMIC(__m512, MIMIC_HAS(mask) ? p[i] = x[i] : 0)
#define _mm512_mask_blend_pd(mask, a, b) MIMIC(__m512d, MIMIC_HAS(mask) ? b[i] : a[i])
#define _mm512_maskz_shuffle_pd(all, a, b, mask) \
  MIMIC(__m512d, (i % 2 ? b : a)[i / 2 * 2 + MIMIC_HAS(mask)])
#define _mm512_permutex2var_pd(a, index, b) MIMIC(__m512d, ((index)[i] & 8 ? b : a)[(index)[i] & 7])
#define _mm512_maskz_scalef_pd(all, x, k) \
  MIMIC(__m512d, x[i] * __builtin_exp2(__builtin_floor(k[i])))
#define _mm512_movepi64_mask(x)                             \
  [&] {                                                     \
    unsigned signs = 0;                                     \
    for (int i = 0; i < 8; ++i) signs |= ((x)[i] < 0) << i; \
    return signs;                                           \
  }()
