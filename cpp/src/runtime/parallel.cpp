#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <utility>

#ifdef _OPENMP
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#endif

#include "runtime/sizes.hpp"

namespace psicore {
namespace {

using Clock = std::chrono::steady_clock;

// About 100 microseconds of work: waking a sleeping thread takes a good part of that.
constexpr double kSerialCost = 1.5e6;

// Polling may wait for a lock of the host's, so it is kept rare.
constexpr std::chrono::milliseconds kPollInterval{100};

// Doubles that parallel_sum spends on partial sums beyond one for each thread.
constexpr Index kSpareForPartials = Index{1} << 21;

thread_local void (*interrupt_poll)() = nullptr;
thread_local Clock::time_point next_poll;

void poll_if_due() {
  if (interrupt_poll == nullptr || Clock::now() < next_poll) return;
  interrupt_poll();
  next_poll = Clock::now() + kPollInterval;
}

#ifdef _OPENMP
// A forked child would wait forever for the workers that it lacks. GNU's runtime can dismiss them
// before the fork. LLVM's cannot do so safely, and joblib and scikit-learn turn off its own cure
// (KMP_INIT_AT_FORK), so there the child stays serial. conda puts LLVM's runtime under GCC's code,
// so the compiler does not tell which one runs.
bool workers_lost = false;
[[maybe_unused]] const int fork_handler =
    dlsym(RTLD_DEFAULT, "__kmpc_fork_call")
        ? pthread_atfork(nullptr, nullptr, [] { workers_lost = true; })
        : pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

}  // namespace

#ifdef _OPENMP
bool has_openmp() { return true; }
int max_threads() { return workers_lost || omp_in_parallel() ? 1 : omp_get_max_threads(); }
#else
bool has_openmp() { return false; }
int max_threads() { return 1; }
#endif

InterruptScope::InterruptScope(void (*poll)()) : outer_(std::exchange(interrupt_poll, poll)) {
  next_poll = Clock::now() + kPollInterval;
}

InterruptScope::~InterruptScope() { interrupt_poll = outer_; }

int threads_for(Job job) { return job.tasks < 2 || job.cost < kSerialCost ? 1 : max_threads(); }

void parallel_for(Job job, const std::function<void(Index, int)>& body) {
  const int threads = threads_for(job);
  std::atomic<Index> next_task = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto work = [&](int thread) {
    try {
      for (Index task; !failed && (task = next_task++) < job.tasks;) {
        poll_if_due();
        body(task, thread);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  if (threads == 1) {
    work(0);
  } else {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num());
#endif
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_sum(Job job, Index size, double* total,
                  const std::function<void(Index, int, double*)>& body) {
  // Tasks run in waves, as many at a time as there are partial sums.
  const Index threads = threads_for(job);
  const Index per_thread = threads == 1 ? 1 : 1 + kSpareForPartials / (threads * size + 1);
  const Index wave = std::min(job.tasks, threads * per_thread);
  const Index stride = round_up(size, 8);
  const std::unique_ptr<double[]> partials(new double[wave * stride]);

  for (Index first = 0; first < job.tasks; first += wave) {
    const Index count = std::min(wave, job.tasks - first);
    parallel_for({count, job.cost}, [&](Index task, int thread) {
      std::fill_n(&partials[task * stride], size, 0.0);
      body(first + task, thread, &partials[task * stride]);
    });
    constexpr Index kSlice = 1024;
    constexpr double kAddCost = 8;  // memory-bound: an addition takes as long as 8 multiply-adds
    parallel_for({ceil_div(size, kSlice), kAddCost * double(count * size)}, [&](Index slice, int) {
      const Index end = std::min(size, (slice + 1) * kSlice);
      for (Index task = 0; task < count; ++task) {
        for (Index i = slice * kSlice; i < end; ++i) total[i] += partials[task * stride + i];
      }
    });
  }
}

}  // namespace psicore
