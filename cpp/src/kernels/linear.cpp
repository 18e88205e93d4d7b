// k(x, y) = Σq variance[q] x[q] y[q]
#include <algorithm>

#include "psi/moments.hpp"

namespace psicore {
namespace {

using Entries = std::vector<PerDimension::Entry>;

class LinearAssembly final : public Assembly {
 public:
  LinearAssembly(Entries entries, Pairs pairs)
      : entries_(std::move(entries)),
        pairs_(pairs),
        X_(pairs.X.rows, entries_.size()),
        Yt_(entries_.size(), pairs.Y.rows) {
    assign(X_, [&](Index i, Index q) { return pairs.X[i][entries_[q].dimension]; });
    assign(Yt_,
           [&](Index q, Index j) { return pairs.Y[j][entries_[q].dimension] * entries_[q].value; });
  }

  void block(Index i, Index j, View K) const override {
    multiply(Op::plain, X_.row_range(i, K.rows), Yt_.col_range(j, K.cols), Write::assign, K);
    if (!pairs_.same) return;
    for (Index n = std::max(i, j); n < std::min(i + K.rows, j + K.cols); ++n)
      K[n - i][n - j] = squared_norm(entries_, pairs_.X[n]);
  }

  void block_vjp(Index i, Index j, ConstView G, BlockGradient g) const override {
    const ConstView X = X_.row_range(i, G.rows);
    const Matrix dX(G.rows, X.cols), dYt(X.cols, G.cols);
    add_row_products(1, G, Yt_.col_range(j, G.cols), dX);
    multiply(Op::transposed, X, G, Write::assign, dYt);
    for (Index q = 0; q < X.cols; ++q) {
      const auto [dimension, parameter, variance] = entries_[q];
      for (Index r = 0; r < G.rows; ++r) {
        g.X[r][dimension] += dX[r][q];
        g.parameters[parameter] += dX[r][q] * X[r][q] / variance;
      }
      for (Index c = 0; c < G.cols; ++c) g.Yt[dimension][c] += variance * dYt[q][c];
    }
  }

  static double squared_norm(const Entries& entries, const double* x) {
    double total = 0;
    for (const auto& entry : entries)
      total += entry.value * x[entry.dimension] * x[entry.dimension];
    return total;
  }

 private:
  const Entries entries_;
  const Pairs pairs_;
  Matrix X_, Yt_;
};

class Linear final : public Kernel {
 public:
  explicit Linear(PerDimension variance) : variance_(std::move(variance)) {}

  Index parameter_count() const override { return variance_.values.size(); }

  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    return std::make_unique<LinearAssembly>(variance_.entries("variance", pairs.X.cols), pairs);
  }

  void diag(ConstView X, double* out) const override {
    const Entries entries = variance_.entries("variance", X.cols);
    for (Index i = 0; i < X.rows; ++i) out[i] = LinearAssembly::squared_norm(entries, X[i]);
  }

  void diag_vjp(const double* G, ConstView X, View dX, double* dparameters) const override {
    const Entries entries = variance_.entries("variance", X.cols);
    std::vector<double> squares(entries.size());
    for (Index i = 0; i < X.rows; ++i) {
      for (std::size_t k = 0; k < entries.size(); ++k) {
        const double x = X[i][entries[k].dimension], pull = G[i] * x;
        dX[i][entries[k].dimension] += 2 * entries[k].value * pull;
        squares[k] += pull * x;
      }
    }
    for (std::size_t k = 0; k < entries.size(); ++k)
      dparameters[entries[k].parameter] += squares[k];
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index weightings) const override {
    return linear_moments(*this, variance_, Z, weightings);
  }

  void list_terms(Index offset, std::vector<Term>& terms) const override {
    terms.push_back({this, offset, Term::linear, &variance_});
  }

 private:
  const PerDimension variance_;
};

}  // namespace

KernelPtr linear_kernel(PerDimension variance) {
  return std::make_shared<Linear>(std::move(variance));
}

}  // namespace psicore
