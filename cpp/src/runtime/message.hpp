#pragma once

#include <cstdio>
#include <string>

namespace psicore {

// The text of an error, formatted as by printf.
template <class... Args>
std::string message(const char* format, Args... args) {
  char text[256];
  std::snprintf(text, sizeof text, format, args...);
  return text;
}

}  // namespace psicore
