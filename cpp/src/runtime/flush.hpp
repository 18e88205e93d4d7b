#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace psicore {

// While this lives, this thread rounds results below 2e-308 to zero. Products of far-apart kernel
// values land there all the time, and each costs an x86 CPU up to a hundred cycles.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(outer_); }

 private:
  const unsigned outer_ = _MM_GET_FLUSH_ZERO_MODE();
#else
 public:
  FlushSubnormals() {}
#endif
};

}  // namespace psicore
