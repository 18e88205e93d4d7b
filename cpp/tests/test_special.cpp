#include <cmath>
#include <vector>

#include "check.hpp"
#include "psicore/special.hpp"

namespace psicore::tests {
namespace {

bool is_close(double found, double exact) { return std::abs(found / exact - 1) < 4e-15; }

TEST(scalar_functions_match_closed_forms) {
  for (const double x : {1e-9, 0.03, 0.4, 0.97}) {
    CHECK(is_close(special::gamma(40 * x), std::tgamma(40 * x)));
    CHECK(is_close(special::gammaln(-9 * x), std::lgamma(-9 * x)));
    CHECK(is_close(special::gammainc(0.5, x), std::erf(std::sqrt(x))));
    CHECK(is_close(special::gammainccinv(1, x), -std::log(x)));
    CHECK(is_close(special::betainc(20.5, 1, x), std::pow(x, 20.5)));
    CHECK(is_close(special::betaincinv(2, 1, x), std::sqrt(x)));
  }
}

TEST(arrays_have_the_bits_of_scalars) {
  const RandomMatrix args(2, 5001, 0, 50);
  const special::Sequence<const double> in[] = {{args[0]}, {args[1] + 5000, -1}};
  std::vector<double> out(5001);
  special::evaluate(special::Function::gammainc, 5001, in, {out.data()});
  for (Index i = 0; i < 5001; ++i)
    CHECK(out[i] == special::gammainc(args[0][i], args[1][5000 - i]));
}

}  // namespace
}  // namespace psicore::tests
