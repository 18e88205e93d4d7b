// The logarithm of a ratio is k ln 2 + 2 atanh s, with |s| at most 0.172.
#include "special/exponents.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// 2 atanh s - 2s
template <int kWideTerms = 1, int kTerms = 11>
PSICORE_INLINE Wide atanh_tail(const Wide& s) {
  const Wide square = s * s;
  return s * square * wide_polynomial<kWideTerms, kTerms>(square, kAtanhSeries);
}

PSICORE_INLINE Wide leading_terms(const V& k, const Wide& s) {
  return Wide(kWideLn2) * k + s.times_exactly(2.0);
}

// x = 2^k m, with m in [2, 4)
struct Split {
  V k, scale;
  Wide m;

  PSICORE_INLINE explicit Split(Wide x) : k(-1024.0) {
    if (const Mask subnormal = x.high < 0x1p-1022; any(subnormal)) [[unlikely]] {
      x = x.times_exactly(select(subnormal, 0x1p54, V(1.0)));
      k = select(subnormal, k - 54.0, k);
    }
    const Mask field = x.high.bits() >> 52;
    k += V::from_bits(field | V(0x1p52).bits()) - 0x1p52;
    scale = V::from_bits((Mask(2047) - field) << 52);
    m = x.times_exactly(scale);
  }
};

// 2^power x / y = 2^k (1 + s) / (1 - s)
struct Ratio {
  V k;
  Wide s;

  PSICORE_INLINE Ratio(const Wide& x, const Wide& y, const Wide& given_difference,
                       const V& power = 0.0) {
    const Split top(x), bottom(y);
    const Mask above = top.m.high > kRoot2 * bottom.m.high,
               below = bottom.m.high > kRoot2 * top.m.high;
    k = top.k - bottom.k + power + select(above, 1.0, select(below, -1.0, V(0.0)));
    const Wide near = top.m.times_exactly(select(above, 0.5, select(below, 2.0, V(1.0))));
    const Wide difference =
        select((k == 0.0) & (y.high >= 0x1p-1022), given_difference.times_exactly(bottom.scale),
               Wide::sum(near.high - bottom.m.high, near.low - bottom.m.low));
    s = difference / (near + bottom.m);
  }
};

}  // namespace

Wide wide_log(const V& x) {
  const Mask subnormal = x < 0x1p-1022;
  return wide_log_plus(select(subnormal, x * 0x1p54, x), -0.0, select(subnormal, -54.0, V(0.0)));
}

Wide log_ratio(const Wide& x, const Wide& y, const Wide& x_minus_y) {
  const Ratio ratio(x, y, x_minus_y);
  return leading_terms(ratio.k, ratio.s) + atanh_tail(ratio.s);
}

Wide precise_log(const Wide& x) {
  const Ratio ratio(x, V(1.0), (x - V(1.0)).tidy());
  return leading_terms(ratio.k, ratio.s) + atanh_tail<9, 20>(ratio.s);
}

Wide deviance(const Wide& a, const Wide& mantissa, const Wide& x_minus_a, const V& power) {
  const Ratio ratio(mantissa, a, x_minus_a, power);
  // Where k = 0, (x - a) - 2 a s = (x - a) s, which takes the cancellation away.
  const Mask close = ratio.k == 0.0;
  const Wide log_part =
      select(close, V(0.0), leading_terms(ratio.k, ratio.s)) + atanh_tail(ratio.s);
  return (select(close, x_minus_a * ratio.s, x_minus_a) - a * log_part).tidy();
}

void Scaled::multiply(const V& top, const V& bottom) {
  const V ratio = top / bottom;
  const Mask extreme = (ratio < 0x1p-200) | (ratio > 0x1p200);
  factor *= select(extreme, 1.0, ratio);
  if (any(extreme)) exponent = select(extreme, exponent + log_ratio(top, bottom, V(0.0)), exponent);
}

}  // namespace psicore::PSICORE_ISA
