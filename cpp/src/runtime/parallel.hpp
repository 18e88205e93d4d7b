// All of the core's threading.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "psicore/matrix.hpp"
#include "psicore/runtime.hpp"

namespace psicore {

// How a job is cut up. Callers derive it from sizes alone, never from the thread count.
struct Job {
  Index tasks;
  double cost;  // of all tasks together, in multiply-adds
};

// How many threads the job gets: one if it is small or already inside a parallel_for.
int threads_for(Job job);

// Runs body(task, thread) for every task, with thread < threads_for(job). The first exception
// cancels the tasks not yet begun and is rethrown here.
void parallel_for(Job job, const std::function<void(Index task, int thread)>& body);

// Adds to total[0..size) what each task adds to its own zeroed `partial`. The additions go in the
// order of the tasks, so the bits do not depend on the thread count.
void parallel_sum(Job job, Index size, double* total,
                  const std::function<void(Index task, int thread, double* partial)>& body);

// A workspace for each thread of a job, made by that thread when it first asks.
template <class T>
class PerThread {
 public:
  explicit PerThread(Job job) : items_(threads_for(job)) {}

  template <class... Args>
  T& get(int thread, const Args&... args) {
    if (!items_[thread]) items_[thread] = std::make_unique<T>(args...);
    return *items_[thread];
  }

 private:
  std::vector<std::unique_ptr<T>> items_;
};

}  // namespace psicore
