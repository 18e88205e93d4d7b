#include <cmath>
#include <numbers>

#include "check.hpp"
#include "elementary.hpp"

namespace psicore::tests {
namespace {

using enum Elementary;

double ours(Elementary function, double x) { return PSICORE_DISPATCH(elementary)(function, x); }

// The largest error in units in the last place, at ±e^t for t in [low, high].
double worst_ulps(Elementary function, long double (*exact)(long double), double low, double high) {
  const RandomMatrix t(1, 40000, low, high);
  double worst = 0;
  for (Index i = 0; i < t.cols; ++i) {
    const double x = (i % 2 ? 1 : -1) * std::exp(t[0][i]), got = ours(function, x);
    const long double expected = exact(x);
    const double size = std::abs(double(expected));
    if (!std::isfinite(size)) {
      CHECK(std::isnan(size) ? std::isnan(got) : got == double(expected));
      continue;
    }
    CHECK(std::isfinite(got));
    worst = std::fmax(worst, std::abs(got - expected) / (std::nextafter(size, INFINITY) - size));
  }
  return worst;
}

TEST(elementary_functions_are_accurate) {
  for (const auto& [low, high] : {std::pair{-744.0, 709.0}, {-5.0, 7.0}}) {
    CHECK(worst_ulps(exp, expl, low, high) < 1.5);
    CHECK(worst_ulps(expm1, expm1l, low, high) < 2.5);
    CHECK(worst_ulps(log, logl, low, high) < 1.5);
    CHECK(worst_ulps(log1p, log1pl, low, high) < 1.5);
  }
}

TEST(the_inner_exponential_keeps_its_digits_near_zero) {
  const auto exact = [](long double x) { return expm1l(x * std::numbers::ln2_v<long double>); };
  CHECK(worst_ulps(exp2m1, exact, -600, -3.5) < 10);
  CHECK(worst_ulps(exp2m1, exact, -3.5, 6.9) < 40);  // the table's rounding shows beside 2^x - 1
  for (const double x : {-1100.0, -1e17, -1e300}) CHECK(ours(exp2m1, x) == -1);
}

TEST(elementary_functions_have_their_limits) {
  for (const Elementary function : {exp, expm1, log, log1p}) {
    CHECK(ours(function, INFINITY) == INFINITY);
    CHECK(std::isnan(ours(function, NAN)));
  }
  CHECK(ours(exp, -INFINITY) == 0 && ours(expm1, -INFINITY) == -1);
  CHECK(ours(log, 0) == -INFINITY && ours(log1p, -1) == -INFINITY && ours(log, 1) == 0);
  CHECK(std::signbit(ours(expm1, -0.0)) && std::signbit(ours(log1p, -0.0)));
}

}  // namespace
}  // namespace psicore::tests
