// The moments of a sum of kernels: each term's own, and a covariance for each pair of terms.
#include <list>

#include "psi/moments.hpp"

namespace psicore {
namespace {

class SumMoments final : public Moments {
 public:
  SumMoments(const std::vector<Term>& terms, ConstView Z, Index weightings)
      : dmean_(Z.cols, kTileRows), dvar_(Z.cols, kTileRows) {
    std::vector<LoadedTerm> varying;
    for (const Term& term : terms) {
      const Part& part = parts_.emplace_back(term, Z, weightings);
      if (term.kind == Term::flat) continue;
      for (const LoadedTerm& earlier : varying) {
        LoadedTerm a = earlier, b{term, part.psi1, part.dpsi1};
        if (a.term.kind == Term::other || b.term.kind == Term::other) refuse_closed_form();
        if (a.term.kind == Term::linear) std::swap(a, b);
        crosses_.push_back(b.term.kind == Term::linear ? linear_cross(a, b, Z, weightings)
                                                       : rbf_rbf_cross(a, b, Z, weightings));
      }
      varying.push_back({term, part.psi1, part.dpsi1});
    }
  }

  void load(ConstView mean, ConstView var, double* psi0, View psi1) override {
    const Index R = mean.cols;
    const View total{psi0, 1, R, 0};
    fill(total, 0);
    fill(psi1, 0);
    for (Part& part : parts_) {
      part.moments->load(mean, var, part.psi0[0], part.psi1.col_range(0, R));
      add(part.psi0, total);
      add(part.psi1, psi1);
    }
    for (const auto& cross : crosses_) cross->load(mean, var);
  }

  void add_second(ConstView weights, View sums) override {
    for (Part& part : parts_) part.moments->add_second(weights, sums);
    for (const auto& cross : crosses_) cross->add_second(weights, sums);
  }

  void contract(ConstView G, View out) override {
    for (Part& part : parts_) part.moments->contract(G, out);
    for (const auto& cross : crosses_) cross->contract(G, out);
  }

  void pull_back(ConstView weights, TileCotangents cotangents, View dmean, View dvar,
                 SharedGradient shared) override {
    const Index R = dmean.cols;
    fill(dmean, 0);
    fill(dvar, 0);
    for (Part& part : parts_) copy(cotangents.psi1, part.dpsi1);
    for (const auto& cross : crosses_)
      cross->pull_back(weights, cotangents.second, dmean, dvar, shared);
    for (Part& part : parts_) {
      part.moments->pull_back(weights,
                              {cotangents.psi0, part.dpsi1.col_range(0, R), cotangents.second},
                              dmean_.col_range(0, R), dvar_.col_range(0, R),
                              {shared.Z, shared.parameters + part.offset});
      add(dmean_, dmean);
      add(dvar_, dvar);
    }
  }

 private:
  struct Part {
    Index offset;
    std::unique_ptr<Moments> moments;
    Matrix psi0{1, kTileRows}, psi1, dpsi1;

    Part(const Term& term, ConstView Z, Index weightings)
        : offset(term.offset),
          moments(term.kernel->moments(Z, weightings)),
          psi1(Z.rows, kTileRows),
          dpsi1(Z.rows, kTileRows) {}
  };

  std::list<Part> parts_;
  std::vector<std::unique_ptr<Cross>> crosses_;
  Matrix dmean_, dvar_;
};

}  // namespace

std::unique_ptr<Moments> sum_moments(const std::vector<Term>& terms, ConstView Z,
                                     Index weightings) {
  return std::make_unique<SumMoments>(terms, Z, weightings);
}

}  // namespace psicore
