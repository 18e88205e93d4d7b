#include <cmath>
#include <stdexcept>

#include "check.hpp"
#include "runtime/parallel.hpp"

namespace psicore::tests {
namespace {

constexpr double kLarge = 1e12;

TEST(every_task_runs_once_and_inner_jobs_are_serial) {
  std::vector<int> threads_inside(1000);
  parallel_for({1000, kLarge},
               [&](Index task, int) { threads_inside[task] += threads_for({9, kLarge}); });
  CHECK(threads_inside == std::vector<int>(1000, 1));
  CHECK(threads_for({1000, 1000}) == 1);
}

TEST(sums_have_the_bits_of_a_serial_loop) {
  const auto term = [](Index task) { return std::sin(task) * std::exp(task % 30); };
  double expected = 0, total = 0;
  for (Index task = 0; task < 5000; ++task) expected += term(task);
  parallel_sum({5000, kLarge}, 1, &total,
               [&](Index task, int, double* sum) { *sum += term(task); });
  CHECK(total == expected);
}

TEST(an_exception_reaches_the_caller) {
  bool caught = false;
  try {
    parallel_for({100, kLarge}, [](Index task, int) {
      if (task == 50) throw std::domain_error("");
    });
  } catch (const std::domain_error&) {
    caught = true;
  }
  CHECK(caught);
}

}  // namespace
}  // namespace psicore::tests
