#include <unistd.h>

#include "psicore/errors.hpp"
#include "psicore/runtime.hpp"
#include "runtime/message.hpp"

namespace psicore {

void require_memory(double doubles, const char* purpose) {
  static const double installed = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  const double needed = doubles * sizeof(double);
  if (needed <= installed) return;
  throw TooLarge(message("%s would take %.3g GB, and this machine has %.3g GB", purpose,
                         needed / 1e9, installed / 1e9));
}

}  // namespace psicore
