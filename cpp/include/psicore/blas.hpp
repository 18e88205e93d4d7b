// The core links no BLAS: its host lends one, for large matrices. Without one it uses its own
// loops at every size.
#pragma once

namespace psicore {

// Routines with the Fortran interface.
struct BlasTable {
  bool ilp64;  // whether their integers have 64 bits rather than 32
  void* dgemm;
};

// The core calls BLAS from its own threads, between an acquire and a release. Such spans may
// overlap, and BLAS must run on one thread while any is open.
struct BlasHost {
  BlasTable (*acquire)();
  void (*release)();
};

// Call this once, before any job starts.
void set_blas_host(BlasHost host);

}  // namespace psicore
