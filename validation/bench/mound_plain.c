// The mound's step as one plain, vectorised OpenMP loop: the yardstick for `neap bench mound`.
// Usage: mound_plain N STEPS. Prints the seconds spent stepping, and the energy at the end.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

static const double g = 1, lam = 0.35;

typedef struct {
  double mass, along, across;
} Flux;

// Through the face between two cells. q is the momentum across the face, and s the momentum along it.
static inline Flux rusanov(double h0, double q0, double s0, double h1, double q1, double s1) {
  double u0 = q0 * (1 / h0), u1 = q1 * (1 / h1);
  double a0 = fabs(u0) + sqrt(g * h0), a1 = fabs(u1) + sqrt(g * h1), a = a0 > a1 ? a0 : a1;
  return (Flux){0.5 * (q0 + q1 - a * (h1 - h0)), 0.5 * (s0 * u0 + s1 * u1 - a * (s1 - s0)),
                0.5 * (q0 * u0 + q1 * u1 + g / 2 * (h0 * h0 + h1 * h1) - a * (q1 - q0))};
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void wrap(double *field, long n, long row) {
  for (long j = 0; j < n; j++) {
    field[j * row - 1] = field[j * row + n - 1];
    field[j * row + n] = field[j * row];
  }
  for (long i = 0; i < n; i++) {
    field[i - row] = field[i + (n - 1) * row];
    field[i + n * row] = field[i];
  }
}

static void step(double *const old[3], double *const new[3], long n, long row) {
  const double *h = old[0], *hu = old[1], *hv = old[2];
  double *new_h = new[0], *new_hu = new[1], *new_hv = new[2];
  for (int f = 0; f < 3; f++) wrap(old[f], n, row);
#pragma omp parallel for
  for (long j = 0; j < n; j++) {
#pragma omp simd simdlen(8) // 512 bits where the processor has them, as Neap asks for.
    for (long c = j * row; c < j * row + n; c++) {
      const Flux west = rusanov(h[c - 1], hu[c - 1], hv[c - 1], h[c], hu[c], hv[c]);
      const Flux east = rusanov(h[c], hu[c], hv[c], h[c + 1], hu[c + 1], hv[c + 1]);
      const Flux south = rusanov(h[c - row], hv[c - row], hu[c - row], h[c], hv[c], hu[c]);
      const Flux north = rusanov(h[c], hv[c], hu[c], h[c + row], hv[c + row], hu[c + row]);
      const double next_h = h[c] - lam * (east.mass - west.mass + north.mass - south.mass);
      const double next_hu = hu[c] - lam * (east.across - west.across + north.along - south.along);
      const double next_hv = hv[c] - lam * (east.along - west.along + north.across - south.across);
      new_h[c] = next_h;
      new_hu[c] = next_hu;
      new_hv[c] = next_hv;
    }
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  const long n = strtol(argv[1], NULL, 10), steps = strtol(argv[2], NULL, 10);
  // Aligned rows, staggered fields and huge pages, as Neap has.
  const long row = (n + 9) / 8 * 8, length = (n + 2) * row + 552;
  const size_t bytes = 6 * (size_t)length * sizeof(double);
  double *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *fields[2][3];
  if (memory == MAP_FAILED) return 1;
  madvise(memory, bytes, MADV_HUGEPAGE);
  for (long c = 0; c < 6 * length; c++) memory[c] = 0;
  for (int f = 0; f < 6; f++) fields[f / 3][f % 3] = memory + f * length + row + 8;
  const double middle = (double)n / 2, width = (double)n / 6;
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      fields[0][0][j * row + i] =
          1 + 0.4 * exp(-(pow((double)i - middle, 2) + pow((double)j - middle, 2)) / (width * width));

  const double start = now();
  for (long s = 0; s < steps; s++) step(fields[s % 2], fields[1 - s % 2], n, row);
  const double seconds = now() - start;

  double *const *last = fields[steps % 2], energy = 0;
  for (long j = 0; j < n; j++)
    for (long c = j * row; c < j * row + n; c++)
      energy +=
          (last[1][c] * last[1][c] + last[2][c] * last[2][c]) / (2 * last[0][c]) + g * last[0][c] * last[0][c] / 2;
  printf("seconds %.9g result %.17g\n", seconds, energy);
  return 0;
}
