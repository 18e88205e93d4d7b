// Instruction sets, threads and interrupts.
#pragma once

#include <string>
#include <vector>

namespace psicore {

// The instruction sets that this build has and this CPU can run, slowest first, out of
// "baseline" (SSE2 or NEON), "avx2" (x86-64-v3) and "avx512" (x86-64-v4).
std::vector<std::string> available_isas();

// The one in use: the fastest, unless the environment variable PSICORE_ISA names another.
// Throws std::invalid_argument if it names one that is not available.
std::string active_isa();

bool has_openmp();

// How many threads a large job started from this thread would use.
int max_threads();

// Throws TooLarge if so many doubles exceed the machine's memory. An overcommitting system would
// grant them piece by piece and then kill the process.
void require_memory(double doubles, const char* purpose);

// While this lives, long jobs started from this thread call `poll` on it every so often.
// `poll` stops the job by throwing.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  void (*outer_)();
};

}  // namespace psicore
