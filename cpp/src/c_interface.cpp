// psicore.h: checks what C passes in, and turns exceptions into status codes.
#include <cfloat>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string_view>

#include "psicore.h"
#include "psicore/blas.hpp"
#include "psicore/errors.hpp"
#include "psicore/extremes.hpp"
#include "psicore/kernels.hpp"
#include "psicore/layer.hpp"
#include "psicore/special.hpp"
#include "runtime/message.hpp"

using namespace psicore;

struct psicore_kernel {
  KernelPtr core;
};

namespace {

thread_local char last_error[256];
BlasTable lent_blas;

template <class Body>
psicore_status guarded(const Body& body) noexcept {
  const auto failed = [](psicore_status status, const char* cause) {
    std::snprintf(last_error, sizeof last_error, "%s", cause);
    return status;
  };
  try {
    body();
    return PSICORE_OK;
  } catch (const std::invalid_argument& error) {
    return failed(PSICORE_INVALID_ARGUMENT, error.what());
  } catch (const NotPositiveDefinite& error) {
    return failed(PSICORE_NOT_POSITIVE_DEFINITE, error.what());
  } catch (const TooLarge& error) {
    return failed(PSICORE_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failed(PSICORE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failed(PSICORE_FAILED, error.what());
  }
}

void require(bool holds, const char* name, const char* wanted) {
  if (!holds) throw std::invalid_argument(message("%s must %s", name, wanted));
}

template <class T>
T& given(const char* name, T* pointer) {
  require(pointer != nullptr, name, "not be null");
  return *pointer;
}

template <class T>
MatrixView<T> view(const char* name, T* data, Index rows, Index cols) {
  require(rows >= 0 && cols >= 0, name, "not have a negative size");
  require(data != nullptr || rows == 0 || cols == 0, name, "not be null");
  return {data, rows, cols, cols};
}

ConstView finite(const char* name, const double* data, Index rows, Index cols,
                 double least = -DBL_MAX, bool may_be_nan = false) {
  const Extremes found = extremes(view(name, data, rows, cols));
  require(found.low >= least && found.high <= DBL_MAX && (may_be_nan || !found.has_nan), name,
          least < 0    ? "be finite"
          : least == 0 ? "be finite and not negative"
                       : "be finite and positive");
  return {data, rows, cols, cols};
}

GaussianRows rows_of(const psicore_inputs& in, double least_var) {
  return {finite("mean", in.mean, in.N, in.Q),
          in.var ? finite("var", in.var, in.N, in.Q, least_var) : ConstView{}};
}

KernelPtr make_kernel(std::string_view kind, const double* p, Index count) {
  const auto scales = [&](Index others) {
    require(count > others, "parameters", "be more for this kind");
    return PerDimension{{p, p + count - others}};
  };
  if (kind == "Linear") return linear_kernel(scales(0));
  if (kind == "Constant" || kind == "White") {
    require(count == 1, "parameters", "be one variance");
    return (kind == "White" ? white_kernel : constant_kernel)(p[0]);
  }
  if (kind == "Periodic" || kind == "RationalQuadratic") {
    const PerDimension lengthscale = scales(2);
    return kind == "Periodic"
               ? periodic_kernel(lengthscale, {p[count - 2]}, p[count - 1])
               : stationary_kernel(lengthscale, {Profile::rational_quadratic, p[count - 2]},
                                   p[count - 1]);
  }
  const std::pair<std::string_view, Profile::Kind> profiles[] = {{"RBF", Profile::rbf},
                                                                 {"Matern12", Profile::matern12},
                                                                 {"Matern32", Profile::matern32},
                                                                 {"Matern52", Profile::matern52}};
  for (const auto& [name, profile] : profiles) {
    if (kind != name) continue;
    const PerDimension lengthscale = scales(1);
    return stationary_kernel(lengthscale, {profile}, p[count - 1]);
  }
  throw std::invalid_argument("kind must be one of those in psicore.h");
}

}  // namespace

int psicore_api_version() { return PSICORE_API_VERSION; }

const char* psicore_last_error() { return last_error; }

void psicore_use_blas(void (*dgemm)(), int has_64_bit_integers) {
  lent_blas = {has_64_bit_integers != 0, reinterpret_cast<void*>(dgemm)};
  set_blas_host(dgemm ? BlasHost{[] { return lent_blas; }, [] {}} : BlasHost{});
}

psicore_status psicore_special(const char* name, int arity, const double* const* arguments,
                               Index count, double* out) {
  return guarded([&] {
    const auto call = [&](special::Function function, int wanted) {
      require(arity == wanted, "arity", "be the function's");
      special::Sequence<const double> in[3];
      for (int k = 0; k < arity; ++k)
        in[k] = {view("arguments", (&given("arguments", arguments))[k], 1, count).data};
      special::evaluate(function, count, in, {view("out", out, 1, count).data});
    };
    const std::string_view text = &given("name", name);
#define PSICORE_TRY(function, wanted) \
  if (text == #function) return call(special::Function::function, wanted);
    PSICORE_SPECIAL_FUNCTIONS(PSICORE_TRY)
    throw std::invalid_argument("name must be that of a special function");
  });
}

psicore_status psicore_cholesky(Index count, Index n, const double* A, double* L, int* status) {
  return guarded([&] {
    view("A", A, count, n);
    view("L", L, count, n);
    view("status", status, count, 1);
    if (!Batched<double>::cholesky(count, {A, n, n}, {L, n, n}, status))
      throw NotPositiveDefinite("A has a matrix without a factor: see status");
  });
}

psicore_status psicore_cho_solve(Index count, Index n, Index k, const double* L, const double* B,
                                 double* X) {
  return guarded([&] {
    view("L", L, count, n);
    view("B", B, count * n, k);
    view("X", X, count * n, k);
    require(Batched<double>::solve(count, Solve::both, {L, n, n}, {B, n, k}, {X, n, k}), "L and B",
            "be finite, and L not singular");
  });
}

psicore_status psicore_kernel_new(const char* kind, Index count, const double* parameters,
                                  psicore_kernel** out) {
  return guarded([&] {
    psicore_kernel*& result = given("out", out);
    finite("parameters", parameters, 1, count, DBL_MIN);
    result = new psicore_kernel{make_kernel(&given("kind", kind), parameters, count)};
  });
}

psicore_status psicore_kernel_combine(const psicore_kernel* a, char operation,
                                      const psicore_kernel* b, psicore_kernel** out) {
  return guarded([&] {
    psicore_kernel*& result = given("out", out);
    require(operation == '+' || operation == '*', "operation", "be '+' or '*'");
    result = new psicore_kernel{
        (operation == '+' ? sum_kernel : product_kernel)(given("a", a).core, given("b", b).core)};
  });
}

void psicore_kernel_free(psicore_kernel* kernel) { delete kernel; }

psicore_status psicore_kernel_matrix(const psicore_kernel* kernel, Index n, Index m, Index Q,
                                     const double* X, const double* Y, double* K) {
  return guarded([&] {
    const ConstView left = finite("X", X, n, Q);
    kernel_matrix(*given("kernel", kernel).core,
                  Y ? Pairs(left, finite("Y", Y, m, Q)) : Pairs(left), view("K", K, n, Y ? m : n));
  });
}

psicore_status psicore_psi_statistics(const psicore_kernel* kernel, const psicore_inputs* inputs,
                                      double* psi0, double* psi1, double* psi2) {
  return guarded([&] {
    const psicore_inputs& in = given("inputs", inputs);
    psi_statistics(*given("kernel", kernel).core, rows_of(in, 0), finite("Z", in.Z, in.M, in.Q),
                   view("psi0", psi0, in.N, 1).data, view("psi1", psi1, in.N, in.M),
                   view("psi2", psi2, in.M, in.M));
  });
}

psicore_status psicore_bound(const psicore_kernel* kernel, const psicore_inputs* inputs, Index D,
                             const double* Y, double noise, double jitter, double* value,
                             const psicore_gradient* gradient) {
  return guarded([&] {
    const Kernel& core = *given("kernel", kernel).core;
    const psicore_inputs& in = given("inputs", inputs);
    const psicore_gradient& g = given("gradient", gradient);
    const GaussianRows x = rows_of(in, DBL_TRUE_MIN);
    const ConstView outputs = finite("Y", Y, in.N, D, -DBL_MAX, true);
    finite("noise", &noise, 1, 1, DBL_TRUE_MIN);
    finite("jitter", &jitter, 1, 1, 0);
    const RowGradient dx{view("gradient.mean", g.mean, in.N, in.Q),
                         in.var ? view("gradient.var", g.var, in.N, in.Q) : View{}};
    const View dZ = view("gradient.Z", g.Z, in.M, in.Q),
               dparameters = view("gradient.parameters", g.parameters, 1, core.parameter_count());
    double &result = given("value", value), &dnoise = given("gradient.noise", g.noise);

    const Patterns patterns(outputs);
    const Layer layer(core, finite("Z", in.Z, in.M, in.Q), patterns, jitter);
    std::vector<double> sums(layer.sums_size()), cotangents(layer.cotangents_size());
    layer.accumulate(x, outputs, sums.data());
    fill(dZ, 0);
    fill(dparameters, 0);
    const Collapsed collapsed =
        layer.collapse(sums.data(), noise, cotangents.data(), {dZ, g.parameters});
    layer.pull_back(cotangents.data(), x, outputs, dx, {}, {dZ, g.parameters});
    result = collapsed.value - (in.var ? subtract_standard_kl(x, dx) : 0);
    dnoise = collapsed.dnoise;
    require(std::isfinite(result), "the arguments", "be rescaled, for the bound overflows");
  });
}
