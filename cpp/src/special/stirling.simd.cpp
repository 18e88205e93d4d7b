#include "special/stirling.hpp"

#include "simd/sine.hpp"

namespace psicore::PSICORE_ISA {
namespace {

constexpr double kAsymptotic = 24;  // twelve terms of Stirling's series reach 2^-100 here

// A polynomial at u, and its divided difference between u and v
struct Secant {
  V value, slope;

  template <int kTerms>
  PSICORE_INLINE Secant(const V& u, const V& v, const double (&c)[kTerms])
      : value(c[kTerms - 1]), slope(0.0) {
    PSICORE_UNROLLED for (int i = kTerms - 2; i >= 0; --i) {
      slope = mul_add(slope, v, value);
      value = mul_add(value, u, c[i]);
    }
  }
};

// ε(to) - ε(from), where to - from = step
PSICORE_INLINE V burnside_change(const V& from, const V& to, const V& step) {
  const V u = min(min(from, to), kFarOut), v = min(max(from, to), kFarOut);  // or the slope cancels
  const Secant top(u, v, kBurnsideTop), bottom(u, v, kBurnsideBottom);
  const V slope = (top.slope * bottom.value - top.value * bottom.slope) /
                  (bottom.value * polynomial(v, kBurnsideBottom));
  return slope * select(max(from, to) < kFarOut, step, min(to, kFarOut) - min(from, kFarOut));
}

// A start above kAsymptotic, with Π (x + j) over the steps up to it and that product's derivative
struct Raised {
  Wide x, product = V(1.0), derivative = V(0.0);

  explicit Raised(const Wide& start) : x(start) {
    for (Mask low; any(low = x.high < kAsymptotic);) {
      derivative = select(low, (derivative * x + product).tidy(), derivative);
      product = select(low, product * x, product);
      x = select(low, (x + V(1.0)).tidy(), x);
    }
  }
};

}  // namespace

Wide log_gamma(const Wide& x) {
  const Mask small = x.high < 1.0;
  const Wide result = log_factorial(select(small, x, (x - V(1.0)).tidy()));
  return any(small) ? select(small, result - wide_log(x.high) - x.low / x.high, result) : result;
}

Wide log_gamma_step(const Wide& x, const V& step) {
  const Wide y = (x + step).tidy();
  const Mask small = min(x.high, y.high) < 1.0;
  const V shift = select(small, 0.5, V(-0.5));
  const Wide from = (x + shift).tidy(), to = (y + shift).tidy();
  const Wide result = (wide_log(to.high) + to.low / to.high) * step - deviance(from, to, step) +
                      burnside_change(from.high - 0.5, to.high - 0.5, step);
  return any(small) ? select(small, result - log_ratio(y, x, step), result) : result;
}

V sin_pi(const Wide& x) {
  const V first = round(x.high);
  const Wide rest = Wide::sum(x.high - first, x.low);
  const V second = round(rest.high);
  const Wide r = Wide::sum(rest.high - second, rest.low);
  const V sine = (Wide(kWidePi) * r + sin_pi_remainder(r.high)).rounded();
  return sign_of(is_odd(first) ^ is_odd(second)) * sine;
}

// DLMF 5.11.1 and 5.11.2
Wide precise_log_gamma(Wide start) {
  const auto [x, product, derivative] = Raised(start);
  const Wide reciprocal = Wide(V(1.0)) / x;
  const Wide series = reciprocal * wide_polynomial<4, 12>(reciprocal * reciprocal, kStirlingSeries);
  const Wide size = product.times_exactly(sign_of(product.high < 0.0)).tidy();
  return (x - V(0.5)) * precise_log(x) - x + Wide(kWideHalfLog2Pi) + series - precise_log(size);
}

Wide precise_digamma(Wide start) {
  const auto [x, product, derivative] = Raised(start);
  const Wide reciprocal = Wide(V(1.0)) / x, square = reciprocal * reciprocal;
  const Wide series = square * wide_polynomial<4, 12>(square, kDigammaSeries);
  return precise_log(x) - reciprocal.times_exactly(0.5) - series - derivative / product.tidy();
}

}  // namespace psicore::PSICORE_ISA
