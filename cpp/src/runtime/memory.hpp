#pragma once

namespace psicore {

// Throws TooLarge if so many doubles exceed the machine's memory. An overcommitting system would
// grant them piece by piece and then kill the process.
void require_memory(double doubles, const char* purpose);

}  // namespace psicore
