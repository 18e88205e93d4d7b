// Log densities of the gamma, beta and binomial families. At large shapes the textbook terms
// cancel; written with deviances (Loader 2000), each term is as small as the result.
#include "densities/deviance.hpp"
#include "special/beta.hpp"
#include "special/gamma.hpp"

namespace psicore::PSICORE_ISA {
namespace {

V poisson_deviance(const V& a, const V& u, const V& v) {
  return deviance_of_product(a, u, v).value;
}

// ln a! - (a ln a - a)
V stirling_gap(const V& a) {
  const V z = a + 0.5;
  const V large = mul_add(a, log1p_in_range(0.5 / a), 0.5 * log_of_moderate(z)) +
                  (burnside(a) + (kWideHalfLog2Pi[0] - 0.5));
  return select(a < 1.0, times_log(a, log_factorial_over(a) + 1.0 - log(a)), large);
}

// ψ(a) - ln a; for large a by DLMF 5.11.2
V digamma_gap(const V& a) {
  const V r = 1.0 / a, square = r * r;
  V series = 0.0;
  for (int k = 9; k >= 0; --k) series = mul_add(series, square, kDigammaSeries[k][0]);
  return select(a < 10.0, digamma(a) - log(a), -mul_add(series, square, 0.5 * r));
}

// The a with Σi (ln a - ψ(a - i / 2)) = spread, over i < d. The left side is nearly inversely
// proportional to x = a - (d - 1) / 2, so the secant method in the logs of both takes a few steps.
V gamma_shape(const V& spread, const V& d) {
  const auto miss = [&](const V& x) {
    V total = 0.0;
    for (double i = 0; any(i < d); ++i) {
      const V a = x + i / 2;
      total += select(i < d, log1p(0.5 * (d - (i + 1)) / a) - digamma_gap(a), 0.0);
    }
    return log(total / spread);
  };
  V x = 0.5 / spread, gap = miss(x), step = gap;
  Mask active = gap.abs() > 1e-13;
  for (int count = 0; count < 50 && any(active); ++count) {
    x = select(active, x * exp(step), x);
    const V new_gap = miss(x);
    step *= new_gap / (gap - new_gap);
    gap = new_gap;
    active = active & (gap.abs() > 1e-13);
  }
  return x + 0.5 * (d - 1.0);
}

PSICORE_INLINE V logarithm(const V& x) { return log(x); }

// (a - 1) ln r - a (r - 1), with r = total x / a: the part of a Dirichlet's log density that
// depends on this entry x
PSICORE_INLINE V dirichlet_term(const V& a, const V& total, const V& x) {
  const Deviance d = deviance_of_product(a, total, x);
  const V result = -d.value - d.log_ratio;
  if (!any(x <= 0.0)) return result;
  return select(x > 0.0, result, select(x == 0.0, times_log(a - 1.0, -kInfinity) + a, -kInfinity));
}

// With t = x rate and z = a + ½: ln(a / (x √(2π t))) - deviance(z, t) - ε(a)
template <bool kByRate>
PSICORE_INLINE V gamma_logpdf(const V& a, const V& unit, const V& x) {
  Wide t = Wide::product(x, unit);
  if constexpr (!kByRate) {
    const Wide back = Wide::product(t.high = x / unit, unit);
    t.low = ((x - back.high) - back.low) / unit;
  }
  const Deviance d(a + 0.5, t.high, ((t.high - a) - 0.5) + t.low);
  const V front = a / (x * kRoot2Pi * sqrt(t.high));
  const V result = log_of_moderate(front) - d.value - burnside(a);
  const Mask other =
      ~(is_moderate(d.ratio) & is_moderate(front) & is_moderate(t.high)) | (a == 1.0);
  if (!any(other)) return result;
  const V log_rate = kByRate ? log(unit) : -log(unit);
  const V direct = times_log(a - 1.0, log(x) + log_rate) - t.high - gammaln(a) + log_rate;
  return select(other, select((x >= 0.0) & (t.high < kInfinity), direct, -kInfinity), result);
}

// The prefactor of special/incomplete_beta.simd.cpp, over x (1 - x)
V beta_logpdf(const V& a, const V& b, const V& x) {
  const V n = a + b, zn = n + 0.5, y = 1.0 - x;
  const V lambda = ((-Wide::product(a, x) + a).tidy() - Wide::product(b, x)).rounded();
  const Deviance left(a + 0.5, zn * x, mul_add(y, -0.5, -lambda)),
      right(b + 0.5, zn * y, mul_add(x, -0.5, lambda));
  const V front = min(a, b) * (max(a, b) / n) / (kRoot2Pi * sqrt(zn));
  const V result = mul_add(log_of_moderate(x * y), -1.5, log_of_moderate(front)) -
                   (left.value + right.value) + (burnside(n) - burnside(a) - burnside(b));
  const Mask other = ~(is_moderate(x * y) & is_moderate(front) & is_moderate(left.ratio)) |
                     (a == 1.0) | (b == 1.0);
  if (!any(other)) return result;
  const V direct = times_log(a - 1.0, log(x)) + times_log(b - 1.0, log1p(-x)) - betaln(a, b);
  return select(other, select((x >= 0.0) & (x <= 1.0), direct, -kInfinity), result);
}

V binomial_logpmf(const V& n, const V& p, const V& k) {
  const Mask inside = is_whole(k) & (k > 0.0) & (k < n);
  const V result =
      beta_logpdf(select(inside, k + 1.0, 2.0), select(inside, (n - k) + 1.0, 2.0), p) -
      log1p_in_range(n);
  if (!any(~inside)) return result;
  return select(inside, result,
                select(k == 0.0, times_log(n, log1p(-p)), select(k == n, n * log(p), -kInfinity)));
}

PSICORE_INLINE V bernoulli_logpmf(const V& p, const V& k) {
  return select(k == 1.0, log(p), select(k == 0.0, log1p(-p), -kInfinity));
}

PSICORE_INLINE V bernoulli_entropy(const V& p) {
  return 0.0 - (times_log(p, log(p)) + times_log(1.0 - p, log1p(-p)));
}

}  // namespace

PSICORE_LOOP(bernoulli_logpmf, map<bernoulli_logpmf>)
PSICORE_LOOP(bernoulli_entropy, map<bernoulli_entropy>)
PSICORE_LOOP(stirling_gap, map<stirling_gap>)
PSICORE_LOOP(digamma_gap, map<digamma_gap>)
PSICORE_LOOP(gamma_shape, map<gamma_shape>)
PSICORE_LOOP(logarithm, map<logarithm>)
PSICORE_LOOP(poisson_deviance, map<poisson_deviance>)
PSICORE_LOOP(dirichlet_term, map<dirichlet_term>)
PSICORE_LOOP(gamma_logpdf_by_rate, map<gamma_logpdf<true>>)
PSICORE_LOOP(gamma_logpdf_by_scale, map<gamma_logpdf<false>>)
PSICORE_LOOP(beta_logpdf, map<beta_logpdf>)
PSICORE_LOOP(binomial_logpmf, map<binomial_logpmf>)

}  // namespace psicore::PSICORE_ISA
