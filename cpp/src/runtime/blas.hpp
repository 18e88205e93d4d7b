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

 private:
  BlasTable table_;
};

}  // namespace psicore
