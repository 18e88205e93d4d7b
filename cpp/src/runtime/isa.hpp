// Each *.simd.cpp is compiled once for every instruction set, inside namespace PSICORE_ISA.
// Its header declares the entry points with PSICORE_PER_ISA, and other code calls
// PSICORE_DISPATCH(entry)(arguments).
#pragma once

namespace psicore {

enum class Isa { baseline, avx2, avx512 };

Isa current_isa();

}  // namespace psicore

#ifdef __x86_64__
#define PSICORE_PER_ISA(...) \
  namespace baseline {       \
  __VA_ARGS__                \
  }                          \
  namespace avx2 {           \
  __VA_ARGS__                \
  }                          \
  namespace avx512 {         \
  __VA_ARGS__                \
  }
#define PSICORE_DISPATCH(entry)                 \
  (current_isa() == Isa::avx512 ? avx512::entry \
   : current_isa() == Isa::avx2 ? avx2::entry   \
                                : baseline::entry)
#else
#define PSICORE_PER_ISA(...) \
  namespace baseline {       \
  __VA_ARGS__                \
  }
#define PSICORE_DISPATCH(entry) baseline::entry
#endif
