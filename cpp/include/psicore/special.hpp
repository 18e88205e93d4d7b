// The gamma and beta families, with SciPy's names and limits; NaN outside their domains.
// docs/special.md gives the methods and the errors.
#pragma once

#include "psicore/matrix.hpp"

// X(name, number of arguments)
#define PSICORE_SPECIAL_FUNCTIONS(X) \
  X(gamma, 1)                        \
  X(gammaln, 1)                      \
  X(gammasgn, 1)                     \
  X(digamma, 1)                      \
  X(trigamma, 1)                     \
  X(digammainv, 1)                   \
  X(polygamma, 2)                    \
  X(multigammaln, 2)                 \
  X(multidigamma, 2)                 \
  X(beta, 2)                         \
  X(betaln, 2)                       \
  X(log_binom, 2)                    \
  X(log_poch, 2)                     \
  X(gammainc, 2)                     \
  X(gammaincc, 2)                    \
  X(log_gammainc, 2)                 \
  X(log_gammaincc, 2)                \
  X(gammaincinv, 2)                  \
  X(gammainccinv, 2)                 \
  X(betainc, 3)                      \
  X(betaincc, 3)                     \
  X(log_betainc, 3)                  \
  X(log_betaincc, 3)                 \
  X(betaincinv, 3)                   \
  X(betainccinv, 3)

// What the distributions are built of. They do not check their parameters; cpp/src/densities has
// their arguments and formulas.
#define PSICORE_DENSITY_FUNCTIONS(X) \
  X(stirling_gap, 1)                 \
  X(digamma_gap, 1)                  \
  X(gamma_shape, 2)                  \
  X(logarithm, 1)                    \
  X(poisson_deviance, 3)             \
  X(dirichlet_term, 3)               \
  X(beta_logpdf, 3)                  \
  X(bernoulli_logpmf, 2)             \
  X(bernoulli_entropy, 1)            \
  X(binomial_logpmf, 3)              \
  X(gamma_logpdf_by_rate, 3)         \
  X(gamma_logpdf_by_scale, 3)        \
  X(normal_logpdf, 3)                \
  X(normal_divergence, 3)            \
  X(normal_cdf, 1)                   \
  X(normal_logcdf, 1)                \
  X(normal_quantile, 1)              \
  X(student_logpdf, 2)               \
  X(student_decay, 3)                \
  X(student_cdf, 2)                  \
  X(student_logcdf, 2)               \
  X(student_quantile, 2)

#define PSICORE_ELEMENTWISE_FUNCTIONS(X) PSICORE_SPECIAL_FUNCTIONS(X) PSICORE_DENSITY_FUNCTIONS(X)

#define PSICORE_SPECIAL_PARAMETERS_1 double x
#define PSICORE_SPECIAL_PARAMETERS_2 double a, double x
#define PSICORE_SPECIAL_PARAMETERS_3 double a, double b, double x

namespace psicore::special {

// One number at a time: gammaln(x), gammainc(a, x), betainc(a, b, x) and so on.
#define PSICORE_DECLARE(name, arity) double name(PSICORE_SPECIAL_PARAMETERS_##arity);
PSICORE_ELEMENTWISE_FUNCTIONS(PSICORE_DECLARE)
#undef PSICORE_DECLARE

enum class Function {
#define PSICORE_DECLARE(name, arity) name,
  PSICORE_ELEMENTWISE_FUNCTIONS(PSICORE_DECLARE)
#undef PSICORE_DECLARE
};

// Element i is data[i * stride].
template <class T>
struct Sequence {
  T* data;
  Index stride = 1;
};

// out[i] = function(arguments[0][i], ...) for i < count, with the bits of the scalar version and
// several times its speed. Floats are computed as doubles. `out` may overlap the arguments: the
// result is then that of a plain loop.
void evaluate(Function function, Index count, const Sequence<const double>* arguments,
              Sequence<double> out);
void evaluate(Function function, Index count, const Sequence<const float>* arguments,
              Sequence<float> out);

}  // namespace psicore::special
