#include "psi/tiles.hpp"
#include "psicore/runtime.hpp"

namespace psicore {
namespace {

void check_rows(const Sweep& sweep, ConstView G, ConstView psi1, ConstView forms) {
  const Index N = sweep.x.mean.rows, M = sweep.Z.rows;
  sweep.check_shapes();
  require_shape("G", G, forms.cols * M, M);
  require_shape("psi1", psi1, N, M);
  require_shape("forms", forms, N, forms.cols);
}

}  // namespace

void psi_statistics(const Kernel& kernel, GaussianRows x, ConstView Z, double* psi0, View psi1,
                    View psi2) {
  const Index N = x.mean.rows, M = Z.rows;
  const Sweep sweep{kernel, x, Z, SecondMoment::raw, 1};
  sweep.check_shapes();
  require_shape("psi1", psi1, N, M);
  require_shape("psi2", psi2, M, M);
  require_memory(double(M) * (N + (2.0 + threads_for(sweep.job(0))) * M), "the Psi statistics");

  std::vector<double> total(M * M);
  sum_over_tiles(sweep, 0, M * M, total.data(), [&](Tile& tile, double* partial) {
    tile.scatter(tile.psi0, {psi0, N, 1, 1});
    tile.scatter(tile.psi1, psi1);
    tile.add_second({partial, M, M, M});
  });
  copy({total.data(), M, M, M}, psi2);
  mirror_lower(psi2);
}

void psi_statistics_vjp(const double* dpsi0, ConstView dpsi1, ConstView dpsi2, const Kernel& kernel,
                        GaussianRows x, ConstView Z, RowGradient dx, SharedGradient shared) {
  const Index N = x.mean.rows, M = Z.rows;
  const Sweep sweep{kernel, x, Z, SecondMoment::raw, 1};
  sweep.check_shapes(dx, shared);
  require_shape("dpsi1", dpsi1, N, M);
  require_shape("dpsi2", dpsi2, M, M);

  Matrix symmetric(M, M);
  for (Index i = 0; i < M; ++i) {
    for (Index j = 0; j < M; ++j) symmetric[i][j] = (dpsi2[i][j] + dpsi2[j][i]) / 2;
  }
  pull_back_tiles(sweep, 0, shared, [&](Tile& tile, SharedGradient partial) {
    tile.gather({dpsi0, N, 1, 1}, tile.dpsi0);
    tile.gather(dpsi1, tile.dpsi1);
    tile.pull_back(symmetric, dx, partial);
  });
}

void row_moments(const Kernel& kernel, GaussianRows x, ConstView Z, ConstView G, double* psi0,
                 View psi1, View forms) {
  const Sweep sweep{kernel, x, Z, SecondMoment::central, forms.cols};
  check_rows(sweep, G, psi1, forms);
  sum_over_tiles(sweep, 0, 0, nullptr, [&](Tile& tile, double*) {
    tile.scatter(tile.psi0, {psi0, psi1.rows, 1, 1});
    tile.scatter(tile.psi1, psi1);
    fill(tile.weights, 0);
    tile.contract(G, tile.weights);
    tile.scatter(tile.weights, forms);
  });
}

void row_moments_vjp(const double* dpsi0, ConstView dpsi1, ConstView dforms, const Kernel& kernel,
                     GaussianRows x, ConstView Z, ConstView G, RowGradient dx) {
  const Sweep sweep{kernel, x, Z, SecondMoment::central, dforms.cols};
  const Matrix dZ(Z.rows, Z.cols), dparameters(1, kernel.parameter_count());
  const SharedGradient unused{dZ, dparameters[0]};
  sweep.check_shapes(dx, unused);
  check_rows(sweep, G, dpsi1, dforms);
  pull_back_tiles(sweep, 0, unused, [&](Tile& tile, SharedGradient partial) {
    tile.gather({dpsi0, dpsi1.rows, 1, 1}, tile.dpsi0);
    tile.gather(dpsi1, tile.dpsi1);
    tile.gather(dforms, tile.weights);
    tile.pull_back(G, dx, partial);
  });
}

}  // namespace psicore
