#include <cstdio>
#include <stdexcept>
#include <utility>
#include <vector>

#include "check.hpp"
#include "psicore/runtime.hpp"
#include "runtime/message.hpp"

namespace psicore::tests {

static auto& all_tests() {
  static std::vector<std::pair<const char*, void (*)()>> tests;
  return tests;
}

bool add_test(const char* name, void (*body)()) {
  all_tests().emplace_back(name, body);
  return true;
}

void check(bool holds, const char* condition, const char* file, int line) {
  if (!holds) throw std::runtime_error(message("%s:%d: %s", file, line, condition));
}

}  // namespace psicore::tests

int main() {
  constexpr int kSkipped = 77;
  try {
    std::printf("on %s\n", psicore::active_isa().c_str());
  } catch (const std::invalid_argument& unavailable) {
    std::puts(unavailable.what());
    return kSkipped;
  }
  bool failed = false;
  for (const auto& [name, body] : psicore::tests::all_tests()) {
    try {
      body();
      std::printf("ok    %s\n", name);
    } catch (const std::exception& error) {
      std::printf("FAIL  %s: %s\n", name, error.what());
      failed = true;
    }
  }
  return failed;
}
