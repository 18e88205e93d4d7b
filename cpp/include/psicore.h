/* psicore for C. Matrices are packed, row-major doubles, and outputs must not overlap inputs.
 * Every function may be called from several threads, and none lets an exception out. */
#ifndef PSICORE_H
#define PSICORE_H

#include <stddef.h>

/* Rises when a declaration here changes its meaning; additions leave it alone. */
#define PSICORE_API_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum psicore_status {
  PSICORE_OK = 0,
  PSICORE_INVALID_ARGUMENT = 1,
  PSICORE_NOT_POSITIVE_DEFINITE = 2,
  PSICORE_OUT_OF_MEMORY = 3,
  PSICORE_FAILED = 4
} psicore_status;

/* The PSICORE_API_VERSION that the library was built with */
int psicore_api_version(void);

/* Why this thread's last failed call failed */
const char* psicore_last_error(void);

/* Lends the Fortran dgemm of a single-threaded BLAS for large products; without one psicore uses
 * its own. Call it before anything else runs. */
void psicore_use_blas(void (*dgemm)(void), int has_64_bit_integers);

/* out[i] = name(arguments[0][i], ...), for a function of docs/special.md with `arity` arguments */
psicore_status psicore_special(const char* name, int arity, const double* const* arguments,
                               ptrdiff_t count, double* out);

/* For `count` matrices of n x n. status[i] is 0, or the pivot that failed, from 1, or minus the row
 * that holds NaN or infinity. */
psicore_status psicore_cholesky(ptrdiff_t count, ptrdiff_t n, const double* A, double* L,
                                int* status);

/* X = (L L^T)^-1 B, where each B is n x k */
psicore_status psicore_cho_solve(ptrdiff_t count, ptrdiff_t n, ptrdiff_t k, const double* L,
                                 const double* B, double* X);

typedef struct psicore_kernel psicore_kernel;

/* `kind` and its parameters, where ... is one value or one for each dimension:
 *   "RBF", "Matern12", "Matern32", "Matern52"   lengthscale..., variance
 *   "RationalQuadratic"                         lengthscale..., alpha, variance
 *   "Periodic"                                  lengthscale..., period, variance
 *   "Linear"                                    variance...
 *   "Constant", "White"                         variance */
psicore_status psicore_kernel_new(const char* kind, ptrdiff_t count, const double* parameters,
                                  psicore_kernel** out);

/* `operation` is '+' or '*'. The result has a's parameters and then b's, and outlives both. */
psicore_status psicore_kernel_combine(const psicore_kernel* a, char operation,
                                      const psicore_kernel* b, psicore_kernel** out);
void psicore_kernel_free(psicore_kernel* kernel);

/* K = k(X, Y), for X of n x Q and Y of m x Q. With a null Y, it is the n x n k(X). */
psicore_status psicore_kernel_matrix(const psicore_kernel* kernel, ptrdiff_t n, ptrdiff_t m,
                                     ptrdiff_t Q, const double* X, const double* Y, double* K);

/* N x Q means and variances, and M x Q inducing inputs. A null `var` makes the inputs certain. */
typedef struct psicore_inputs {
  ptrdiff_t N, M, Q;
  const double *mean, *var, *Z;
} psicore_inputs;

psicore_status psicore_psi_statistics(const psicore_kernel* kernel, const psicore_inputs* inputs,
                                      double* psi0, double* psi1, double* psi2);

/* Arrays in the shapes of what they are gradients for. `var` is not used for certain inputs. */
typedef struct psicore_gradient {
  double *mean, *var, *Z, *parameters, *noise;
} psicore_gradient;

/* The Bayesian GP-LVM's bound, or for certain inputs that of sparse regression. Y is N x D, with
 * NaN for missing. */
psicore_status psicore_bound(const psicore_kernel* kernel, const psicore_inputs* inputs,
                             ptrdiff_t D, const double* Y, double noise, double jitter,
                             double* value, const psicore_gradient* gradient);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
