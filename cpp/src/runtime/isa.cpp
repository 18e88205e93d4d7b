#include "runtime/isa.hpp"

#include <cstdlib>
#include <stdexcept>

#include "psicore/runtime.hpp"
#include "runtime/message.hpp"

namespace psicore {
namespace {

constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};

// These features are the ones that CMakeLists.txt lets the compiler use.
Isa fastest_isa() {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  if (avx2) return avx512 ? Isa::avx512 : Isa::avx2;
#endif
  return Isa::baseline;
}

Isa choose_isa() {
  const char* wanted = std::getenv("PSICORE_ISA");
  if (wanted == nullptr || *wanted == '\0') return fastest_isa();
  const auto names = available_isas();
  std::string choices;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted) return Isa(i);
    choices.append(i == 0 ? "" : ", ").append(names[i]);
  }
  throw std::invalid_argument(
      message("PSICORE_ISA is '%s', but this CPU runs only: %s", wanted, choices.c_str()));
}

}  // namespace

Isa current_isa() {
  static const Isa isa = choose_isa();
  return isa;
}

std::vector<std::string> available_isas() { return {kNames, kNames + int(fastest_isa()) + 1}; }

std::string active_isa() { return kNames[int(current_isa())]; }

}  // namespace psicore
