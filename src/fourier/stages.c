#include "src/fourier/stages.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

static const double complex i = (double complex)I;

static Term two_terms(int first, double complex a, int second, double complex b) {
  return (Term){{first, second}, {{creal(a), cimag(a)}, {creal(b), cimag(b)}}};
}

static Term one_term(int from, double complex factor) { return two_terms(from, factor, from, 0); }

// The point on the unit circle at this many half turns, clockwise.
static double complex turned(double half_turns) { return cos(M_PI * half_turns) - i * sin(M_PI * half_turns); }

// The even cells going up, and then the odd ones coming down.
static int folded(int j, int n) { return j < (n + 1) / 2 ? 2 * j : 2 * (n - 1 - j) + 1; }

static void hartley(Term *before, Term *after, int n, double scale) {
  for (int j = 0; j < n; j++) {
    before[j] = one_term(j, 1);
    after[j] = two_terms(j, scale * (1 + i) / 2, (n - j) % n, scale * (1 - i) / 2);
  }
}

// `flip` multiplies the odd cells: -1 turns cosines into sines in reverse order.
static void cosine(Term *before, Term *after, int n, double flip, bool inverse) {
  for (int j = 0; j < n; j++) {
    int cell = folded(j, n);
    double sign = cell % 2 ? flip : 1;
    double complex w = turned(j / (2.0 * n));
    if (inverse) {
      before[j] = two_terms(j, w / n, (n - j) % n, j ? i * w / n : 0);
      after[cell] = one_term(j, sign);
    } else {
      before[j] = one_term(cell, sign);
      after[j] = two_terms(j, w / 2, (n - j) % n, conj(w) / 2);
    }
  }
}

// Its own inverse, but for a scale.
static void quarter_wave(Term *before, Term *after, int n, double flip, bool inverse) {
  for (int j = 0; j < n; j++) {
    int cell = folded(j, n);
    double entering = cell % 2 ? (inverse ? -1 : -flip) : 1, leaving = inverse ? (j % 2 ? flip : 1) / n : 0.5;
    double complex w = turned((2.0 * j + 1) / (4.0 * n));
    before[j] = one_term(cell, entering * turned((double)j / n));
    after[j] = two_terms(j, leaving * w, n - 1 - j, leaving * conj(w));
  }
}

Term *fourier_stages(Transform transform, int n) {
  Term *terms = calloc(2 * (size_t)n, sizeof *terms);
  if (!terms) return NULL;
  Basis basis = transform.basis;
  double flip = basis == BASIS_ODD_ODD || basis == BASIS_ODD_EVEN ? -1 : 1;
  if (basis == BASIS_PERIODIC) hartley(terms, terms + n, n, transform.inverse ? 1.0 / n : 1);
  else if (basis == BASIS_EVEN_EVEN || basis == BASIS_ODD_ODD) cosine(terms, terms + n, n, flip, transform.inverse);
  else quarter_wave(terms, terms + n, n, flip, transform.inverse);
  return terms;
}

Lines fourier_lines(const Layout *layout, int axis) {
  int faster = axis == 0, slower = axis == 2 ? 1 : 2;
  return (Lines){.length = layout->cells[axis],
                 .count = {layout->cells[faster], layout->cells[slower]},
                 .step = layout->stride[axis],
                 .stride = {layout->stride[faster], layout->stride[slower]}};
}
