// The test harness, and random matrices.
#pragma once

#include <random>

#include "psicore/matrix.hpp"

namespace psicore::tests {

bool add_test(const char* name, void (*body)());
void check(bool holds, const char* condition, const char* file, int line);

struct RandomMatrix : Matrix {
  RandomMatrix(Index height, Index width, double low = -1, double high = 1)
      : Matrix(height, width) {
    static std::mt19937_64 engine;
    std::uniform_real_distribution<double> uniform(low, high);
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) (*this)[i][j] = uniform(engine);
    }
  }
};

}  // namespace psicore::tests

#define TEST(name)                                                                           \
  static void name();                                                                        \
  [[maybe_unused]] static const bool name##_added = ::psicore::tests::add_test(#name, name); \
  static void name()

#define CHECK(...) ::psicore::tests::check(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)
