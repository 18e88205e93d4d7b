#pragma once

#include "psicore/blas.hpp"
#include "psicore/linalg.hpp"

namespace psicore {

// The host's BLAS in row-major terms, held at one thread while this lives.
class Blas {
 public:
  static bool available();

  Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  ~Blas();

  // C = alpha op(A) op(B) + beta C
  void gemm(double alpha, Op op_a, ConstView A, Op op_b, ConstView B, double beta, View C) const;

  // B = op(L)⁻¹ B, for a lower triangular L
  void trsm(Op op, ConstView L, View B) const;

 private:
  BlasTable table_;
};

}  // namespace psicore
