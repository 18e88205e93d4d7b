// Moments of any kernel as weighted sums over the points x = mean + √var node. With the single node
// zero, they are the kernel at inputs that are known.
#include <cmath>
#include <stdexcept>

#include "psi/moments.hpp"
#include "psi/outer.hpp"
#include "runtime/message.hpp"

namespace psicore {
namespace {

constexpr double kMostNodes = 1e6;

struct Node {
  std::vector<double> place;
  double weight;
};

std::vector<Node> nodes_of(const Rule& rule, Index Q) {
  std::vector<Node> nodes{{std::vector<double>(Q), 1}};
  if (Q == 0) return nodes;
  if (rule.nodes.empty()) {
    nodes.assign(2 * Q, {std::vector<double>(Q), 0.5 / Q});
    for (Index s = 0; s < 2 * Q; ++s) nodes[s].place[s / 2] = (s % 2 ? 1 : -1) * std::sqrt(Q);
    return nodes;
  }
  const Index order = rule.nodes.size();
  if (std::pow(order, Q) > kMostNodes) {
    throw std::invalid_argument(
        message("a cubature of order %td in %td dimensions has over a million nodes; lower the "
                "order, or use the spherical rule",
                order, Q));
  }
  nodes.resize(Index(std::round(std::pow(order, Q))), nodes[0]);
  for (Index s = 0; s < Index(nodes.size()); ++s) {
    for (Index q = 0, digits = s; q < Q; ++q, digits /= order) {
      nodes[s].place[q] = rule.nodes[digits % order];
      nodes[s].weight *= rule.weights[digits % order];
    }
  }
  return nodes;
}

class CubatureMoments final : public Moments {
 public:
  CubatureMoments(const Kernel& kernel, ConstView Z, std::vector<Node> nodes)
      : kernel_(kernel), Z_(Z), nodes_(std::move(nodes)), spread_(nodes_.size() > 1) {}

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    mean_ = mean, var_ = var, psi1_ = psi1;
    if (!spread_) {
      kernel_matrix(kernel_, {Z_, points(nodes_[0])}, psi1);
      return kernel_.diag(X(), psi0);
    }
    const View total{psi0, 1, mean.cols, 0};
    fill(total, 0);
    fill(psi1, 0);
    for (const Node& node : nodes_) {
      kernel_matrix(kernel_, {Z_, points(node)}, used(K_));
      kernel_.diag(X(), diag_[0]);
      assign(total, [&](Index, Index r) { return psi0[r] + node.weight * diag_[0][r]; });
      assign(psi1, [&](Index m, Index r) { return psi1[m][r] + node.weight * K_[m][r]; });
    }
  }

  void add_second(ConstView weights, View sums) override {
    if (!spread_) return;
    for (const Node& node : nodes_) outer_.add_second(node.weight, deviation(node), weights, sums);
  }

  void contract(ConstView G, View out) override {
    if (!spread_) return;
    for (const Node& node : nodes_) outer_.contract(node.weight, deviation(node), G, out);
  }

  // The deviations sum to zero, so nothing passes through the mean that they are taken from.
  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const View dK = used(dK_), dX = dX_.row_range(0, dmean.cols);
    fill(dmean, 0);
    fill(dvar, 0);
    for (const Node& node : nodes_) {
      if (spread_) {
        copy(cotangents.psi1, dK);
        outer_.pull_back(deviation(node), weights, cotangents.second, dK);
        assign(dK, [&](Index m, Index r) { return node.weight * dK[m][r]; });
      }
      assign(used(diag_), [&](Index, Index r) { return node.weight * cotangents.psi0[r]; });
      fill(dX, 0);
      kernel_matrix_vjp(kernel_, spread_ ? dK : cotangents.psi1, {Z_, X()}, shared.Z, dX,
                        shared.parameters);
      kernel_.diag_vjp(diag_[0], X(), dX, shared.parameters);
      assign(dmean, [&](Index q, Index r) { return dmean[q][r] + dX[r][q]; });
      if (spread_)
        assign(dvar, [&](Index q, Index r) {
          return dvar[q][r] + dX[r][q] * node.place[q] / (2 * std::sqrt(var_[q][r]));
        });
    }
  }

 private:
  View used(View array) const { return array.col_range(0, mean_.cols); }
  View X() const { return X_.row_range(0, mean_.cols); }

  ConstView points(const Node& node) const {
    transpose(mean_, X());
    if (spread_)
      assign(X(),
             [&](Index r, Index q) { return X_[r][q] + std::sqrt(var_[q][r]) * node.place[q]; });
    return X();
  }

  ConstView deviation(const Node& node) const {
    kernel_matrix(kernel_, {Z_, points(node)}, used(K_));
    assign(used(K_), [&](Index m, Index r) { return K_[m][r] - psi1_[m][r]; });
    return used(K_);
  }

  const Kernel& kernel_;
  const ConstView Z_;
  const std::vector<Node> nodes_;
  const bool spread_;
  const Index height_ = spread_ ? Z_.rows : 0;
  const OuterProducts outer_{height_};
  const Matrix X_{kTileRows, Z_.cols}, dX_{kTileRows, Z_.cols}, diag_{1, kTileRows};
  const Matrix K_{height_, kTileRows}, dK_{height_, kTileRows};
  ConstView mean_{}, var_{}, psi1_{};
};

}  // namespace

std::unique_ptr<Moments> cubature_moments(const Kernel& kernel, ConstView Z, const Rule& rule) {
  return std::make_unique<CubatureMoments>(kernel, Z, nodes_of(rule, Z.cols));
}

std::unique_ptr<Moments> point_moments(const Kernel& kernel, ConstView Z) {
  return cubature_moments(kernel, Z, {{0}, {1}});
}

}  // namespace psicore
