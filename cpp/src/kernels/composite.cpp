// Kernels made of others. Their temporaries are single blocks.
#include "psi/moments.hpp"

namespace psicore {
namespace {

void combine(bool product, ConstView from, View to) {
  product ? assign(to, [&](Index i, Index j) { return to[i][j] * from[i][j]; }) : add(from, to);
}

struct PairAssembly final : Assembly {
  bool product;
  std::unique_ptr<Assembly> parts[2];
  Index offsets[2];

  void block(Index i, Index j, View K) const override {
    const Matrix second(K.rows, K.cols, Uninitialised{});
    parts[0]->block(i, j, K);
    parts[1]->block(i, j, second);
    combine(product, second, K);
  }

  void block_vjp(Index i, Index j, ConstView G, BlockGradient g) const override {
    const Matrix scaled(product ? G.rows : 0, G.cols, Uninitialised{});
    for (const int own : {0, 1}) {
      if (product) {
        parts[1 - own]->block(i, j, scaled);
        combine(true, G, scaled);
      }
      parts[own]->block_vjp(i, j, product ? ConstView(scaled) : G,
                            {g.X, g.Yt, g.parameters + offsets[own]});
    }
  }
};

class Pair final : public Kernel {
 public:
  Pair(bool product, KernelPtr first, KernelPtr second)
      : product_(product),
        offsets_{0, first->parameter_count()},
        parts_{std::move(first), std::move(second)} {}

  Index parameter_count() const override { return offsets_[1] + parts_[1]->parameter_count(); }

  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    auto assembly = std::make_unique<PairAssembly>();
    assembly->product = product_;
    for (const int own : {0, 1}) {
      assembly->parts[own] = parts_[own]->assemble(pairs);
      assembly->offsets[own] = offsets_[own];
    }
    return assembly;
  }

  void diag(ConstView X, double* out) const override {
    const Matrix second(1, X.rows);
    parts_[0]->diag(X, out);
    parts_[1]->diag(X, second[0]);
    combine(product_, second, {out, 1, X.rows, 0});
  }

  void diag_vjp(const double* G, ConstView X, View dX, double* dparameters) const override {
    const Matrix scaled(1, X.rows);
    for (const int own : {0, 1}) {
      if (product_) {
        parts_[1 - own]->diag(X, scaled[0]);
        combine(true, {G, 1, X.rows, 0}, scaled);
      }
      parts_[own]->diag_vjp(product_ ? scaled[0] : G, X, dX, dparameters + offsets_[own]);
    }
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index weightings) const override {
    if (product_) refuse_closed_form();
    std::vector<Term> terms;
    list_terms(0, terms);
    return sum_moments(terms, Z, weightings);
  }

  void list_terms(Index offset, std::vector<Term>& terms) const override {
    if (product_) return Kernel::list_terms(offset, terms);
    for (const int own : {0, 1}) parts_[own]->list_terms(offset + offsets_[own], terms);
  }

 private:
  const bool product_;
  const Index offsets_[2];
  const KernelPtr parts_[2];
};

class Cubature final : public Kernel {
 public:
  Cubature(KernelPtr kernel, Rule rule) : kernel_(std::move(kernel)), rule_(std::move(rule)) {}

  Index parameter_count() const override { return kernel_->parameter_count(); }
  std::unique_ptr<Assembly> assemble(Pairs pairs) const override {
    return kernel_->assemble(pairs);
  }
  void diag(ConstView X, double* out) const override { kernel_->diag(X, out); }

  void diag_vjp(const double* G, ConstView X, View dX, double* dparameters) const override {
    kernel_->diag_vjp(G, X, dX, dparameters);
  }

  std::unique_ptr<Moments> moments(ConstView Z, Index) const override {
    return cubature_moments(*kernel_, Z, rule_);
  }

 private:
  const KernelPtr kernel_;
  const Rule rule_;
};

}  // namespace

KernelPtr sum_kernel(KernelPtr first, KernelPtr second) {
  return std::make_shared<Pair>(false, std::move(first), std::move(second));
}

KernelPtr product_kernel(KernelPtr first, KernelPtr second) {
  return std::make_shared<Pair>(true, std::move(first), std::move(second));
}

KernelPtr cubature_kernel(KernelPtr kernel, std::vector<double> nodes,
                          std::vector<double> weights) {
  require_shape("weights", {nullptr, Index(weights.size()), 1, 0}, nodes.size(), 1);
  return std::make_shared<Cubature>(std::move(kernel), Rule{std::move(nodes), std::move(weights)});
}

}  // namespace psicore
