// Temme's uniform expansion (DLMF 8.12, 8.18(ii)). With size η² / 2 = deviance, the upper tail is
// proportional to ∫ exp(-size ζ² / 2) f(ζ) dζ from η on, where f = Σ f[n] ηⁿ. Integration by parts
// turns that into
//
//   ½ erfc √deviance + exp(-deviance) / √(2π size) Σ b[n] ηⁿ / b[-1],
//   b[n - 1] = f[n] + (n + 1) b[n + 1] / size.
#include "special/tails.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Where the polynomial for f[n] starts in kUniformSeries
constexpr int row_start(int n) { return (n + 1) * (n + 1) / 4; }

template <class Coefficient>
PSICORE_INLINE Tail expand(const Wide& deviance, const V& size, const Mask& upper,
                           const Coefficient& f) {
  const V root = sqrt(deviance.high), reciprocal = 1.0 / size, width = sqrt(reciprocal),
          sign = sign_of(~upper);
  const V eta = sign * kRoot2 * root * width;
  V sum = 0.0, next = 0.0, after = 0.0;
  for (int n = kUniformTerms - 1; n > 0; --n) {
    const V b = mul_add((n + 1.0) * reciprocal, after, f(n));
    sum = mul_add(sum, eta, b);
    after = next;
    next = b;
  }
  const V density = (1 / kRoot2Pi) / mul_add(reciprocal, after, 1.0);
  const V factor = mul_add(sign * width * density, sum, 0.5 * erfcx(root));
  return {{-deviance, factor}, density / (width * factor), upper};
}

}  // namespace

Tail uniform_tail(const Wide& deviance, const V& size, const Mask& upper) {
  return expand(deviance, size, upper,
                [](int n) PSICORE_LAMBDA { return kUniformSeries[row_start(n)]; });
}

Tail uniform_tail(const Wide& deviance, const V& size, const Mask& upper, const V& skew,
                  const V& balance) {
  return expand(deviance, size, upper, [&](int n) PSICORE_LAMBDA {
    V f = kUniformSeries[row_start(n) + n / 2];
    for (int j = n / 2 - 1; j >= 0; --j) f = mul_add(f, balance, kUniformSeries[row_start(n) + j]);
    return n % 2 ? f * skew : f;
  });
}

}  // namespace psicore::PSICORE_ISA
