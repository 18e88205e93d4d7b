// Brings scalars, floats and strided arrays to the loops, and shares large arrays among threads.
#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"
#include "special/loops.hpp"

namespace psicore::special {
namespace {

struct Entry {
  SpecialLoop* loop;
  int arity;
  double cost;  // of an element, in multiply-adds
};

Entry entry_for(Function function) {
  constexpr double kSpecialCosts[] = {60, 400, 1500}, kDensityCosts[] = {60, 200, 200};  // by arity
#define PSICORE_SPECIAL(name, arity) \
  {PSICORE_DISPATCH(name##_loop), arity, kSpecialCosts[arity - 1]},
#define PSICORE_DENSITY(name, arity) \
  {PSICORE_DISPATCH(name##_loop), arity, kDensityCosts[arity - 1]},
  static const Entry entries[] = {PSICORE_SPECIAL_FUNCTIONS(PSICORE_SPECIAL)
                                      PSICORE_DENSITY_FUNCTIONS(PSICORE_DENSITY)};
  return entries[int(function)];
}

// Whether an element of `out` may be read as an argument of another element.
template <class T>
bool feeds_back(Sequence<const T> in, Sequence<T> out, Index count) {
  if (in.data == out.data && in.stride == out.stride) return out.stride == 0;
  const auto ends = [&](auto sequence) -> std::pair<std::uintptr_t, std::uintptr_t> {
    return std::minmax(std::uintptr_t(sequence.data),
                       std::uintptr_t(sequence.data + (count - 1) * sequence.stride));
  };
  return ends(in).first <= ends(out).second && ends(out).first <= ends(in).second;
}

template <class T>
void evaluate_block(Entry entry, Index first, Index count, const Sequence<const T>* arguments,
                    Sequence<T> out) {
  alignas(64) double buffers[3][kSpecialBlock];
  const auto packed = [&]<class U>(Sequence<U> sequence, double* buffer) {
    if constexpr (std::is_same_v<T, double>) {
      return sequence.stride == 1 || count == 1 ? sequence.data + first * sequence.stride : buffer;
    } else {
      return buffer;
    }
  };
  const double* inputs[3];
  for (int k = 0; k < entry.arity; ++k) {
    const auto [data, stride] = arguments[k];
    inputs[k] = packed(arguments[k], buffers[k]);
    if (inputs[k] != buffers[k]) continue;
    if (stride == 0) {
      std::fill_n(buffers[k], count, *data);
    } else {
      for (Index i = 0; i < count; ++i) buffers[k][i] = data[(first + i) * stride];
    }
  }
  double* results = packed(out, buffers[0]);
  entry.loop(inputs, count, results);
  if (results != buffers[0]) return;
  for (Index i = 0; i < count; ++i) out.data[(first + i) * out.stride] = T(results[i]);
}

template <class T>
void evaluate_any(Function function, Index count, const Sequence<const T>* arguments,
                  Sequence<T> out) {
  const Entry entry = entry_for(function);
  const auto is_fed = [&](Sequence<const T> in) { return feeds_back(in, out, count); };
  if (count <= 1 || out.stride == 0 || std::any_of(arguments, arguments + entry.arity, is_fed)) {
    for (Index i = 0; i < count; ++i) evaluate_block(entry, i, 1, arguments, out);
    return;
  }
  if (count <= kSpecialBlock) return evaluate_block(entry, 0, count, arguments, out);
  const Job job{ceil_div(count, kSpecialBlock), entry.cost * count};
  parallel_for(job, [&](Index task, int) {
    const Index first = task * kSpecialBlock;
    evaluate_block(entry, first, std::min(kSpecialBlock, count - first), arguments, out);
  });
}

template <class... Doubles>
double evaluate_one(Function function, const Doubles&... values) {
  const double* arguments[] = {&values...};
  double result;
  entry_for(function).loop(arguments, 1, &result);
  return result;
}

}  // namespace

void evaluate(Function function, Index count, const Sequence<const double>* arguments,
              Sequence<double> out) {
  evaluate_any(function, count, arguments, out);
}

void evaluate(Function function, Index count, const Sequence<const float>* arguments,
              Sequence<float> out) {
  evaluate_any(function, count, arguments, out);
}

#define PSICORE_VALUES_1 x
#define PSICORE_VALUES_2 a, x
#define PSICORE_VALUES_3 a, b, x
#define PSICORE_DEFINE(name, arity)                              \
  double name(PSICORE_SPECIAL_PARAMETERS_##arity) {              \
    return evaluate_one(Function::name, PSICORE_VALUES_##arity); \
  }
PSICORE_ELEMENTWISE_FUNCTIONS(PSICORE_DEFINE)

}  // namespace psicore::special
