// The kernels that do not look at their inputs: a constant, and white noise.
#include <algorithm>
#include <numeric>

#include "psi/moments.hpp"

namespace psicore {
namespace {

class FlatAssembly final : public Assembly {
 public:
  FlatAssembly(double variance, bool white, bool same)
      : variance_(variance), white_(white), same_(same) {}

  void block(Index i, Index j, View K) const override {
    fill(K, white_ ? 0 : variance_);
    for_meetings(i, j, K, [&](Index r, Index c) { K[r][c] = variance_; });
  }

  void block_vjp(Index i, Index j, ConstView G, BlockGradient g) const override {
    double total = 0;
    for_meetings(i, j, G, [&](Index r, Index c) { total += G[r][c]; });
    for (Index r = 0; !white_ && r < G.rows; ++r)
      total = std::accumulate(G[r], G[r] + G.cols, total);
    *g.parameters += total;
  }

  bool is_cheap() const override { return true; }

 private:
  // The entries at which white noise meets itself
  template <class Body>
  void for_meetings(Index i, Index j, ConstView block, const Body& body) const {
    if (!white_ || !same_) return;
    for (Index n = std::max(i, j); n < std::min(i + block.rows, j + block.cols); ++n)
      body(n - i, n - j);
  }

  const double variance_;
  const bool white_, same_;
};

class Flat final : public Kernel {
 public:
  Flat(double variance, bool white) : variance_(variance), white_(white) {}

  Index parameter_count() const override { return 1; }

  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    return std::make_unique<FlatAssembly>(variance_, white_, pairs.same);
  }

  void diag(ConstView X, double* out) const override { std::fill_n(out, X.rows, variance_); }

  void diag_vjp(const double* G, ConstView X, View, double* dparameters) const override {
    *dparameters += std::accumulate(G, G + X.rows, 0.0);
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index) const override {
    return point_moments(*this, Z);
  }

  void list_terms(Index offset, std::vector<Term>& terms) const override {
    terms.push_back({this, offset, Term::flat});
  }

 private:
  const double variance_;
  const bool white_;
};

}  // namespace

KernelPtr constant_kernel(double variance) { return std::make_shared<Flat>(variance, false); }
KernelPtr white_kernel(double variance) { return std::make_shared<Flat>(variance, true); }

}  // namespace psicore
