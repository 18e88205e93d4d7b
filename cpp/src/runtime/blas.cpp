#include "runtime/blas.hpp"

#include <cstdint>

namespace psicore {
namespace {

BlasHost host{};

// An integer argument of either width.
class Integer {
 public:
  Integer(Index value, bool wide) : narrow_(std::int32_t(value)), wide_(value), is_wide_(wide) {}
  operator const void*() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  std::int32_t narrow_;
  std::int64_t wide_;
  bool is_wide_;
};

// Fortran takes every argument by address.
template <class>
using Address = const void*;

template <class... Args>
void call(void* routine, const Args&... args) {
  reinterpret_cast<void (*)(Address<Args>...)>(routine)(args...);
}

const char* flag(Op op) { return op == Op::transposed ? "T" : "N"; }

}  // namespace

void set_blas_host(BlasHost new_host) { host = new_host; }

bool Blas::available() { return host.acquire != nullptr; }

Blas::Blas() : table_(host.acquire()) {}

Blas::~Blas() { host.release(); }

// Read by columns, a row-major matrix is its own transpose; so this is Cᵀ = op(B)ᵀ op(A)ᵀ.
void Blas::gemm(double alpha, Op op_a, ConstView A, Op op_b, ConstView B, double beta,
                View C) const {
  const auto integer = [&](Index value) { return Integer(value, table_.ilp64); };
  const Index depth = op_a == Op::transposed ? A.rows : A.cols;
  call(table_.dgemm, flag(op_b), flag(op_a), integer(C.cols), integer(C.rows), integer(depth),
       &alpha, B.data, integer(B.stride), A.data, integer(A.stride), &beta, C.data,
       integer(C.stride));
}

}  // namespace psicore
