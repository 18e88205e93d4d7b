/* psicore from C. It fails unless every result is as expected. */
#include <math.h>
#include <psicore.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_BLAS
void dgemm_(void);
#endif

#define EXPECT(condition) \
  if (!(condition)) return printf("%s failed. %s\n", #condition, psicore_last_error()), EXIT_FAILURE

int main(void) {
  EXPECT(psicore_api_version() == PSICORE_API_VERSION);
#ifdef WITH_BLAS
  psicore_use_blas(dgemm_, 0);
#endif

  const double five = 5, *arguments = &five;
  double factorial;
  EXPECT(psicore_special("gamma", 1, &arguments, 1, &factorial) == PSICORE_OK && factorial == 24);
  EXPECT(psicore_special("beta", 1, &arguments, 1, &factorial) == PSICORE_INVALID_ARGUMENT);

  const double rbf_parameters[] = {0.8, 1.3}, slope = 0.5, negative = -1;
  psicore_kernel *rbf, *linear, *kernel;
  EXPECT(psicore_kernel_new("Linear", 1, &negative, &linear) == PSICORE_INVALID_ARGUMENT);
  EXPECT(psicore_kernel_new("RBF", 2, rbf_parameters, &rbf) == PSICORE_OK);
  EXPECT(psicore_kernel_new("Linear", 1, &slope, &linear) == PSICORE_OK);
  EXPECT(psicore_kernel_combine(rbf, '+', linear, &kernel) == PSICORE_OK);
  psicore_kernel_free(rbf);
  psicore_kernel_free(linear);

  const double Z[] = {-1, 1};
  double K[4], L[4], identity[4];
  int status;
  EXPECT(psicore_kernel_matrix(kernel, 2, 0, 1, Z, NULL, K) == PSICORE_OK);
  EXPECT(psicore_cholesky(1, 2, K, L, &status) == PSICORE_OK);
  EXPECT(psicore_cho_solve(1, 2, 2, L, K, identity) == PSICORE_OK && fabs(identity[3] - 1) < 1e-14);
  K[3] = -1;
  EXPECT(psicore_cholesky(1, 2, K, L, &status) == PSICORE_NOT_POSITIVE_DEFINITE && status == 2);

  double mean[] = {-0.9, 0.1, 1.2}, psi0[3], psi1[6], psi2[4];
  const double var[] = {0.1, 0.2, 0.1}, Y[] = {-1, 0.4, 0.2, NAN, 1.1, 0.5};
  const psicore_inputs inputs = {3, 2, 1, mean, var, Z};
  EXPECT(psicore_psi_statistics(kernel, &inputs, psi0, psi1, psi2) == PSICORE_OK);
  EXPECT(fabs(psi0[1] - (1.3 + 0.5 * (0.01 + 0.2))) < 1e-14);

  double value, moved, dmean[3], dvar[3], dZ[2], dparameters[3], dnoise;
  const psicore_gradient gradient = {dmean, dvar, dZ, dparameters, &dnoise};
  EXPECT(psicore_bound(kernel, &inputs, 2, Y, 0.1, 1e-8, &value, &gradient) == PSICORE_OK);
  mean[0] += 1e-6;
  EXPECT(psicore_bound(kernel, &inputs, 2, Y, 0.1, 1e-8, &moved, &gradient) == PSICORE_OK);
  EXPECT(fabs((moved - value) / 1e-6 - dmean[0]) < 1e-3);
  psicore_kernel_free(kernel);
  printf("the bound is %.6f\n", value);
}
