// Real transforms of a line of cells, each as one complex FFT of the same length between two sparse stages
// (Makhoul 1980). Two lines go through at once, as the real and the imaginary part.
#ifndef NEAP_FOURIER_STAGES_H
#define NEAP_FOURIER_STAGES_H

#include "src/fields/layout.h"

// Mode m of n, at s = (cell + 1/2) / n. The names give the sides where it is even or odd, the low one first.
typedef enum {
  BASIS_NONE,
  BASIS_PERIODIC,  // cos + sin of 2 pi m cell / n (Hartley).
  BASIS_EVEN_EVEN, // cos(pi m s).
  BASIS_ODD_ODD,   // sin(pi (n - m) s).
  BASIS_EVEN_ODD,  // cos(pi (m + 1/2) s).
  BASIS_ODD_EVEN,  // sin(pi (n - m - 1/2) s), with alternating signs.
} Basis;

typedef struct {
  Basis basis;
  bool inverse;
  int axis;
} Transform;

// One element of a stage's result: the sum of two elements of its input, each times a complex factor.
typedef struct {
  int from[2];
  double factor[2][2];
} Term;

// The n terms before the forward FFT, and then the n after it. To be freed; NULL when memory runs out.
Term *fourier_stages(Transform transform, int n);

// The lines along an axis. They are numbered by the faster of the other two axes, and then by the slower.
typedef struct {
  int length, count[2];
  int64_t step, stride[2];
} Lines;

Lines fourier_lines(const Layout *layout, int axis);

#endif
