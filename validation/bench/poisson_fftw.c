// A forward and an inverse 2-D transform by FFTW's own measured, threaded plans, with nothing between them.
// Arguments: cells along a side, and 1 for a periodic box or 0 for sines.
#include <fftw3.h>
#include <omp.h>
#include <stdlib.h>

enum { ROUNDS = 10 };

int main(int count, char **arguments) {
  if (count != 3 || !fftw_init_threads()) return 2;
  int n = (int)strtol(arguments[1], NULL, 10), is_periodic = (int)strtol(arguments[2], NULL, 10);
  size_t cells = (size_t)n * (size_t)n;
  double *b = fftw_alloc_real(cells), *x = fftw_alloc_real(cells);
  fftw_complex *modes = fftw_alloc_complex(cells);
  fftw_plan_with_nthreads(omp_get_max_threads());
  fftw_import_wisdom_from_filename("wisdom");
  fftw_plan forward = is_periodic ? fftw_plan_dft_r2c_2d(n, n, b, modes, FFTW_MEASURE)
                                  : fftw_plan_r2r_2d(n, n, b, x, FFTW_RODFT10, FFTW_RODFT10, FFTW_MEASURE);
  fftw_plan inverse = is_periodic ? fftw_plan_dft_c2r_2d(n, n, modes, x, FFTW_MEASURE)
                                  : fftw_plan_r2r_2d(n, n, x, x, FFTW_RODFT01, FFTW_RODFT01, FFTW_MEASURE);
  fftw_export_wisdom_to_filename("wisdom");
  for (size_t cell = 0; cell < cells; cell++) b[cell] = (double)(cell % 97);
  double start = 0;
  for (int round = -1; round < ROUNDS; round++) {
    if (round == 0) start = omp_get_wtime();
    fftw_execute(forward);
    fftw_execute(inverse);
  }
  printf("seconds %.9g result %.17g\n", (omp_get_wtime() - start) / ROUNDS, x[1]);
  return 0;
}
