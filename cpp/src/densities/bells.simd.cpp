// The normal distribution, and Student's t with ν degrees of freedom, which may be infinite.
#include "densities/deviance.hpp"
#include "special/beta.hpp"
#include "special/incomplete_beta.hpp"
#include "special/quantile.hpp"

namespace psicore::PSICORE_ISA {
namespace {

// Past this many times √ν, the t's tail is a power law to the last bit, and z² may overflow.
constexpr double kPowerLaw = 1e100;

V normal_logpdf(const V& loc, const V& scale, const V& x) {
  const V z = (x - loc) / scale;
  return mul_add(-0.5 * z, z, -kWideHalfLog2Pi[0] - log(scale));
}

// For the scales' ratio r, ½ (r² - 1) - ln r is (r - 1 - ln r) + ½ (r - 1)².
V normal_divergence(const V& scale, const V& other_scale, const V& shift) {
  const V excess = (scale - other_scale) / other_scale, z = shift / other_scale;
  Deviance d(1.0, scale / other_scale, excess);
  if (const Mask extreme = ~is_moderate(d.ratio); any(extreme)) [[unlikely]]
    d.value = select(extreme, excess - (log(scale) - log(other_scale)), d.value);
  return mul_add(0.5 * excess, excess, mul_add(0.5 * z, z, d.value));
}

PSICORE_INLINE Tail normal_tail(const V& z) {
  const V size = min(1e200, z.abs()), factor = 0.5 * erfcx(size * (kRoot2 / 2));
  return {{Wide::product(-0.5 * size, size), factor}, (1 / kRoot2Pi) / factor, z > 0.0};
}

V normal_cdf(const V& z) { return normal_tail(z).probability<Side::lower>(); }
V normal_logcdf(const V& z) { return normal_tail(z).log_probability<Side::lower>(); }

// A polynomial in the middle; in the tails, a step of fourth order on ln Φ from a guess good to
// 1e-5
V normal_quantile(const V& p) {
  const V u = p - 0.5, small = min(p, 1.0 - p),
          z = -Target::of<Side::lower>(p).normal_score().abs();
  const Tail tail = normal_tail(z);
  const V h = tail.slope,
          newton = (wide_log(small) - tail.mass.exponent - log(tail.mass.factor)).rounded() / h;
  const V w = z + h, cubic = (2.0 * w * w + 1.0 - h * w) * (1.0 / 6);
  const V outer =
      select(small > 0.0, mul_add(newton, mul_add(newton, mul_add(newton, cubic, 0.5 * w), 1.0), z),
             -kInfinity);
  return select(u.abs() <= 0.25, u * polynomial(u * u, kCentralQuantile), sign_of(u > 0.0) * outer);
}

// With h = ν / 2, Burnside's formula gives the normaliser without cancellation.
PSICORE_INLINE V student_logpdf(const V& nu, const V& z) {
  const V h = min(0.5 * nu, 1e100), power = h + 0.5, ratio = z.abs() / sqrt(nu);
  const V front = log(sqrt(h * (h + 1.0)) / (kRoot2Pi * power)) +
                  mul_add(power, log1p_in_range(0.5 / power), -0.5) +
                  (burnside(power) - burnside(h));
  V decay = mul_add(nu, 0.5, 0.5) * log1p_in_range(ratio * ratio);
  if (const Mask other = ~((ratio < kPowerLaw) & (ratio > 1 / kPowerLaw)); any(other)) {
    const V far = (nu + 1.0) * (log(z.abs()) - 0.5 * log(nu)),
            near = 0.5 * z * z + select(nu < 1e100, 0.5 * ratio * ratio, 0.0);
    decay = select(other, select(ratio > 1.0, far, near), decay);
  }
  return front - decay;
}

// ½ (ν + d) ln(1 + s / ν), for a squared distance s in d dimensions
PSICORE_INLINE V student_decay(const V& nu, const V& d, const V& s) {
  const V ratio = s / nu;
  return 0.5 * select(ratio > 1e-200, (nu + d) * log1p(ratio), s);
}

// ν / (ν + z²), at which a beta variable with shapes ν / 2 and ½ has both of the t's tails below it
PSICORE_INLINE UnitPoint as_beta(const V& nu, const V& z) {
  const V ratio = z / sqrt(nu), square = ratio * ratio, x = 1.0 / (1.0 + square);
  return {x, square * x};
}

// The mass beyond |z| on one side
Tail student_tail(const V& nu, const V& z) {
  const V ratio = z.abs() / sqrt(nu), h = 0.5 * nu;
  const Mask far = (ratio >= kPowerLaw) & (z.abs() < kInfinity),
             regular = (ratio > 1 / kPowerLaw) & (ratio < kPowerLaw);
  Tail tail = beta_tail(h, 0.5, as_beta(nu, z), regular);
  tail.mass = select(tail.upper, Scaled{V(0.0), 1.0 - tail.mass.value()}, tail.mass);
  tail.mass.factor *= 0.5;
  if (any(far)) {
    const Scaled beta = beta_of_positive(h, 0.5);
    const Wide log_x = wide_log(nu) - wide_log(z.abs()).times_exactly(2.0);
    tail.mass = select(far, {log_x * h - beta.exponent, 1.0 / (nu * beta.factor)}, tail.mass);
  }
  if (any(~(regular | far))) tail.mass = select(regular | far, tail.mass, normal_tail(z).mass);
  return {tail.mass, 0.0, z > 0.0};
}

V student_cdf(const V& nu, const V& z) { return student_tail(nu, z).probability<Side::lower>(); }
V student_logcdf(const V& nu, const V& z) {
  return student_tail(nu, z).log_probability<Side::lower>();
}
V student_kind(const V& nu, const V& z) { return beta_kind(0.5 * nu, 0.5, as_beta(nu, z).x); }

// Both tails together, as x^h / (h B(h, ½)), which holds far out; solved for ln |z|
PSICORE_INLINE Wide far_quantile(const V& nu, const V& small) {
  const Scaled beta = beta_of_positive(0.5 * nu, 0.5);
  const Wide log_power = (wide_log(small) + wide_log(nu * beta.factor) + beta.exponent).tidy();
  return wide_log(nu).times_exactly(0.5) - log_power / Wide(nu);
}

// Fisher's expansion in 1 / ν (Abramowitz & Stegun 26.7.5)
PSICORE_INLINE V near_quantile(const V& nu, const V& z) {
  const V s = z * z, first = (s + 1.0) * 0.25,
          second = mul_add(mul_add(s, 5.0, 16.0), s, 3.0) * (1.0 / 96);
  const V third = mul_add(mul_add(mul_add(s, 3.0, 19.0), s, 17.0), s, -15.0) * (1.0 / 384),
          r = 1.0 / nu;
  return z * mul_add(mul_add(mul_add(third, r, second), r, first), r, 1.0);
}

// |z|, moved in v = logit x = ln ν - 2 ln |z|
struct StudentPoint {
  V nu, z;

  PSICORE_INLINE Tail tail(const Mask& active) const {
    return beta_tail(0.5 * nu, 0.5, as_beta(nu, z), active);
  }
  PSICORE_INLINE Bend bend() const {
    const auto [x, y] = as_beta(nu, z);
    return {0.5 * (nu * y - x), -0.5 * (nu + 1.0) * x * y};
  }
  PSICORE_INLINE Mask move(const V& step, const Mask& active) {
    const V half = min(20.0, max(-20.0, -0.5 * step));
    z = select(active, select(half < -0.5, z * exp(half), mul_add(z, expm1(half), z)), z);
    return active & (half.abs() > 0x1p-51);
  }
};

V student_quantile(const V& nu, const V& p) {
  const V small = min(p, 1.0 - p), normal = normal_quantile(small).abs();
  V z = near_quantile(nu, normal);
  Mask active = (small > 0.0) & (small < 0.5) & (nu < 1e12);
  if (const Mask heavy = active & (normal * normal + 1.0 > 2.0 * nu); any(heavy)) {
    z = select(heavy, Scaled{far_quantile(nu, small), 1.0}.value(), z);
    active = active & (z < 1e20 * sqrt(nu));
  }
  StudentPoint point{nu, z};
  const Mask failed = solve(point, {2.0 * small, 1.0 - 2.0 * small}, active);
  return select(
      failed, kNaN,
      sign_of(p < 0.5) * select(small > 0.0, select(small < 0.5, point.z, 0.0), kInfinity));
}

V student_quantile_kind(const V& nu, const V& p) {
  return student_kind(nu, near_quantile(nu, Target::of<Side::lower>(p).normal_score()));
}

}  // namespace

PSICORE_LOOP(normal_logpdf, map<normal_logpdf>)
PSICORE_LOOP(normal_divergence, map<normal_divergence>)
PSICORE_LOOP(normal_cdf, map<normal_cdf>)
PSICORE_LOOP(normal_logcdf, map<normal_logcdf>)
PSICORE_LOOP(normal_quantile, map<normal_quantile>)
PSICORE_LOOP(student_logpdf, map<student_logpdf>)
PSICORE_LOOP(student_decay, map<student_decay>)
PSICORE_LOOP(student_cdf, map_by_kind<student_cdf, student_kind>)
PSICORE_LOOP(student_logcdf, map_by_kind<student_logcdf, student_kind>)
PSICORE_LOOP(student_quantile, map_by_kind<student_quantile, student_quantile_kind>)

}  // namespace psicore::PSICORE_ISA
