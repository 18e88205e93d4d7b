// Moments that involve a linear kernel b(x, z) = Σq v[q] x[q] z[q]. For any kernel a,
//
//   Cov(a(x, Z[m]), b(x, Z[j])) = Σq E[q][m] v[q] Z[j][q],   E[q][m] = Cov(a(x, Z[m]), x[q]).
//
// For a linear a, E = var v Z[m]. For an RBF, E = psi1[m] (Z[m] - mean) t / (1 + t), with
// t = var / lengthscale².
#include "psi/moments.hpp"

namespace psicore {
namespace {

using Entry = PerDimension::Entry;

class LinearCross final : public Cross {
 public:
  LinearCross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings, double share)
      : a_(a), b_(b), Z_(Z), M_(Z.rows), P_(weightings), share_(share), axes_(shared_axes()) {
    assign(VZt_, [&](Index k, Index m) { return axes_[k].b.value * Z[m][axes_[k].b.dimension]; });
  }

  void load(ConstView mean, ConstView var) override { mean_ = mean, var_ = var; }

  void add_second(ConstView weights, View sums) override {
    for (Index k = 0; k < K_; ++k) sum_rows(k, weights);
    for (Index p = 0; p < P_; ++p) {
      multiply(Op::transposed, of_weighting(T_, p), VZt_, Write::add, sums.row_range(p * M_, M_));
      multiply(Op::transposed, VZt_, of_weighting(T_, p), Write::add, sums.row_range(p * M_, M_));
    }
  }

  void contract(ConstView G, View out) override {
    weigh(G);
    for (Index k = 0; k < K_; ++k)
      multiply(Op::plain, of_axis(GV_, k), covariances(k), Write::add, out);
  }

  void pull_back(ConstView weights, ConstView G, View dmean, View dvar,
                 SharedGradient shared) override {
    weigh(G);
    const View dE = dE_.col_range(0, mean_.cols);
    for (Index k = 0; k < K_; ++k) {
      sum_rows(k, weights);
      multiply(Op::transposed, of_axis(GV_, k), weights, Write::assign, dE);
      pull_back_covariances(axes_[k].a, dE, dmean, dvar, shared);
    }
    const Matrix half_dVZt(K_, M_);
    for (Index p = 0; p < P_; ++p)
      multiply(Op::plain, of_weighting(T_, p), G.row_range(p * M_, M_), Write::add, half_dVZt);
    for (Index k = 0; k < K_; ++k) {
      const auto [q, parameter, v] = axes_[k].b;
      for (Index m = 0; m < M_; ++m) {
        shared.Z[m][q] += 2 * half_dVZt[k][m] * v;
        shared.parameters[b_.term.offset + parameter] += 2 * half_dVZt[k][m] * Z_[m][q];
      }
    }
  }

 private:
  struct Axis {
    Entry a, b;
  };

  std::vector<Axis> shared_axes() const {
    std::vector<Axis> axes;
    const auto others = b_.term.scales->entries("variance", Z_.cols);
    for (const Entry& a : a_.term.scales->entries(is_rbf() ? "lengthscale" : "variance", Z_.cols)) {
      for (const Entry& b : others) {
        if (a.dimension == b.dimension) axes.push_back({a, b});
      }
    }
    return axes;
  }

  bool is_rbf() const { return a_.term.kind == Term::rbf; }

  // T_ and GV_ have a row for each axis and weighting.
  View of_axis(View array, Index k) const { return array.row_range(k * P_, P_); }
  View of_weighting(View array, Index p) const { return {array[p], K_, M_, P_ * array.stride}; }

  // E is a row's gain times psi1 (Z - mean), or times Z.
  void write_gains(Entry a, double* gain) const {
    const double* var = var_[a.dimension];
    for (Index r = 0; r < var_.cols; ++r)
      gain[r] = share_ * var[r] * (is_rbf() ? 1 / (a.value * a.value + var[r]) : a.value);
  }

  ConstView covariances(Index k) const {
    const Entry a = axes_[k].a;
    const double* mean = mean_[a.dimension];
    const View E = E_.col_range(0, mean_.cols);
    double gain[kTileRows];
    write_gains(a, gain);
    for (Index m = 0; m < M_; ++m) {
      const double z = Z_[m][a.dimension];
      for (Index r = 0; r < E.cols; ++r)
        E[m][r] = gain[r] * (is_rbf() ? a_.psi1[m][r] * (z - mean[r]) : z);
    }
    return E;
  }

  // Overwrites dE.
  void pull_back_covariances(Entry a, View dE, View dmean, View dvar, SharedGradient shared) const {
    const Index q = a.dimension, R = dE.cols;
    double gain[kTileRows], dgain[kTileRows] = {};
    write_gains(a, gain);
    for (Index m = 0; m < M_; ++m) {
      const double z = Z_[m][q], *mean = mean_[q];
      double* pull = dE[m];
      if (is_rbf()) {
        for (Index r = 0; r < R; ++r) a_.dpsi1[m][r] += pull[r] * gain[r] * (z - mean[r]);
        for (Index r = 0; r < R; ++r) pull[r] *= a_.psi1[m][r];
        for (Index r = 0; r < R; ++r) dmean[q][r] -= pull[r] * gain[r];
        for (Index r = 0; r < R; ++r) dgain[r] += pull[r] * (z - mean[r]);
      } else {
        for (Index r = 0; r < R; ++r) dgain[r] += pull[r] * z;
      }
    }
    add_row_products(1, dE, {gain, 1, R, R}, shared.Z.col_range(q, 1));
    double dparameter = 0;
    for (Index r = 0; r < R; ++r) {
      const double var = var_[q][r], over = 1 / (a.value * a.value + var), pull = share_ * dgain[r];
      dvar[q][r] += pull * (is_rbf() ? (a.value * over) * (a.value * over) : a.value);
      dparameter += pull * (is_rbf() ? -2 * (a.value * over) * (var * over) : var);
    }
    shared.parameters[a_.term.offset + a.parameter] += dparameter;
  }

  // T = Σr weights E
  void sum_rows(Index k, ConstView weights) const {
    fill(of_axis(T_, k), 0);
    add_row_products(1, weights, covariances(k), of_axis(T_, k));
  }

  // GV = 2 (v Z)ᵀ G
  void weigh(ConstView G) const {
    for (Index p = 0; p < P_; ++p)
      multiply(Op::plain, VZt_, G.row_range(p * M_, M_), Write::assign, of_weighting(GV_, p));
    add(GV_, GV_);
  }

  const LoadedTerm a_, b_;
  const ConstView Z_;
  const Index M_, P_;
  const double share_;
  const std::vector<Axis> axes_;
  const Index K_ = axes_.size();
  const Matrix VZt_{K_, M_}, T_{K_ * P_, M_}, GV_{K_ * P_, M_}, E_{M_, kTileRows},
      dE_{M_, kTileRows};
  ConstView mean_{}, var_{};
};

// The means are the kernel's at the mean, but for Σ v var in psi0. The covariance is half of the
// kernel's cross term with itself.
class LinearMoments final : public Moments {
 public:
  LinearMoments(const Kernel& kernel, const PerDimension& variance, ConstView Z, Index weightings)
      : entries_(variance.entries("variance", Z.cols)),
        self_{{&kernel, 0, Term::linear, &variance}, {}, {}},
        at_mean_(point_moments(kernel, Z)),
        cross_(self_, self_, Z, weightings, 0.5) {}

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    at_mean_->load(mean, var, psi0, psi1);
    cross_.load(mean, var_ = var);
    for (const auto& [q, parameter, v] : entries_) {
      for (Index r = 0; r < var.cols; ++r) psi0[r] += v * var[q][r];
    }
  }

  void add_second(ConstView weights, View sums) override { cross_.add_second(weights, sums); }
  void contract(ConstView G, View out) override { cross_.contract(G, out); }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    at_mean_->pull_back(weights, cotangents, dmean, dvar, shared);
    cross_.pull_back(weights, cotangents.second, dmean, dvar, shared);
    for (const auto& [q, parameter, v] : entries_) {
      for (Index r = 0; r < dvar.cols; ++r) {
        dvar[q][r] += v * cotangents.psi0[r];
        shared.parameters[parameter] += var_[q][r] * cotangents.psi0[r];
      }
    }
  }

 private:
  const std::vector<Entry> entries_;
  const LoadedTerm self_;
  const std::unique_ptr<Moments> at_mean_;
  LinearCross cross_;
  ConstView var_{};
};

}  // namespace

std::unique_ptr<Cross> linear_cross(LoadedTerm a, LoadedTerm b, ConstView Z, Index weightings) {
  return std::make_unique<LinearCross>(a, b, Z, weightings, 1);
}

std::unique_ptr<Moments> linear_moments(const Kernel& kernel, const PerDimension& variance,
                                        ConstView Z, Index weightings) {
  return std::make_unique<LinearMoments>(kernel, variance, Z, weightings);
}

}  // namespace psicore
