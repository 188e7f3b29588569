// The radial dam break as a problem in the radius alone, on a grid 50 times finer than the benchmark's.
// Writes radial.csv. The argument is the end time.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 25600 };

int main(int count, char **arguments) {
  if (count != 2) return 2;
  const double end = strtod(arguments[1], NULL), dr = 2.5 / CELLS, start = omp_get_wtime();
  const int steps = (int)ceil(end / (0.25 * dr));
  const double lam = end / steps / dr;
  static double h[CELLS], q[CELLS], u[CELLS], speed[CELLS], mass[CELLS + 1], momentum[CELLS + 1];
  for (int i = 0; i < CELLS; i++) h[i] = (i + 0.5) * dr < 0.5 ? 2 : 1;
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < CELLS; i++) {
      u[i] = q[i] / h[i];
      speed[i] = fabs(u[i]) + sqrt(h[i]);
    }
    // Rusanov's flux with g = 1, times the radius of the face in cells. The waves never reach the last face.
    for (int i = 1; i < CELLS; i++) {
      double a = speed[i - 1] > speed[i] ? speed[i - 1] : speed[i];
      mass[i] = i * (q[i - 1] + q[i] - a * (h[i] - h[i - 1])) / 2;
      momentum[i] =
          i * (q[i - 1] * u[i - 1] + q[i] * u[i] + (h[i - 1] * h[i - 1] + h[i] * h[i]) / 2 - a * (q[i] - q[i - 1])) / 2;
    }
    momentum[CELLS] = CELLS / 2.0;
    for (int i = 0; i < CELLS; i++) {
      double share = lam / (i + 0.5);
      q[i] -= share * (momentum[i + 1] - momentum[i] - h[i] * h[i] / 2);
      h[i] -= share * (mass[i + 1] - mass[i]);
    }
  }
  FILE *table = fopen("radial.csv", "w");
  if (!table) return 1;
  fputs("r,h\n", table);
  for (int i = 0; i < CELLS; i++) fprintf(table, "%.9f,%.9f\n", (i + 0.5) * dr, h[i]);
  printf("seconds %.9g result %.9g\n", omp_get_wtime() - start, h[0]);
  return fclose(table) != 0;
}
