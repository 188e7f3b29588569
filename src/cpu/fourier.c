#include "src/cpu/fourier.h"

#include <fftw3.h>
#include <string.h>

enum { BLOCK = 8, HALF = BLOCK / 2, WORK_PER_CELL = 24 };

// One element of each line in a block. Neighbouring lines pair up as complex numbers.
typedef double Row[BLOCK];
// GCC takes a vector that is wider than the processor's through memory, so a row is handled in halves.
typedef double Half __attribute__((vector_size(HALF * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef double Pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));
typedef double Complex __attribute__((vector_size(2 * sizeof(double)), may_alias));

#ifdef __x86_64__
#define FOR_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define FOR_WIDE_VECTORS
#endif
#define SHUFFLE __builtin_shufflevector

struct FourierPlan {
  Transform transform;
  int length;
  Term *terms;
  fftw_plan fft;
  Row *scratch; // Two blocks for each thread.
};

static void free_plan(FourierPlan *plan) {
  if (plan->fft) fftw_destroy_plan(plan->fft);
  free(plan->terms);
  free(plan->scratch);
  free(plan);
}

void fourier_free(FourierPlans *plans) {
  for (int i = 0; i < plans->count; i++) free_plan(plans->items[i]);
  free(plans->items);
}

static const FourierPlan *plan_for(FourierPlans *plans, Transform transform, int length, int threads) {
  for (int i = 0; i < plans->count; i++) {
    const FourierPlan *plan = plans->items[i];
    if (plan->length == length && plan->transform.basis == transform.basis &&
        plan->transform.inverse == transform.inverse)
      return plan;
  }
  FourierPlan *plan = calloc(1, sizeof *plan);
  if (!plan) return NULL;
  *plan = (FourierPlan){transform, length, fourier_stages(transform, length),
                        .scratch = aligned_alloc(sizeof(Row), 2 * sizeof(Row) * (size_t)length * (size_t)threads)};
  if (plan->terms && plan->scratch)
    plan->fft = fftw_plan_many_dft(1, &length, BLOCK / 2, (fftw_complex *)plan->scratch, NULL, BLOCK / 2, 1,
                                   (fftw_complex *)(plan->scratch + length), NULL, 1, length, FFTW_FORWARD,
                                   FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
  if (plan->fft && LIST_ADD(*plans, plan)) return plan;
  free_plan(plan);
  return NULL;
}

#define INLINE static inline __attribute__((always_inline))

INLINE void combine(const Term *term, const Half *a, const Half *b, double *to) {
  const Half signs = {-1, 1, -1, 1}, turned = term->factor[0][1] * *a + term->factor[1][1] * *b;
  *(Half *)to = term->factor[0][0] * *a + term->factor[1][0] * *b + signs * SHUFFLE(turned, turned, 1, 0, 3, 2);
}

// From rows that are `step` doubles apart.
FOR_WIDE_VECTORS static void first_stage(const Term *terms, int length, const double *from, int64_t step, Row *to) {
  for (int j = 0; j < length; j++) {
    const Term term = terms[j];
    const double *a = from + term.from[0] * step, *b = from + term.from[1] * step;
    for (int l = 0; l < BLOCK; l += HALF) combine(&term, (const Half *)(a + l), (const Half *)(b + l), to[j] + l);
  }
}

// The cache lines that the next block will read and write, which are `step` bytes apart.
typedef struct {
  const char *from, *to;
  int64_t step;
} Upcoming;

// From the FFT's results, where each complex line is in one piece, as that is faster for FFTW. This stage is bound by
// arithmetic, so it is the one that asks for the next block.
FOR_WIDE_VECTORS static void last_stage(const Term *terms, int64_t length, const Complex *from, double *to,
                                        int64_t step, Upcoming next) {
  for (int j = 0; j < length; j++) {
    const Term term = terms[j];
    __builtin_prefetch(next.from + j * next.step, 0, 2);
    __builtin_prefetch(next.to + j * next.step, 1, 2);
    for (int l = 0; l < BLOCK; l += HALF) {
      const Complex *a = from + l / 2 * length + term.from[0], *b = from + l / 2 * length + term.from[1];
      Half halves[2] = {SHUFFLE(a[0], a[length], 0, 1, 2, 3), SHUFFLE(b[0], b[length], 0, 1, 2, 3)};
      combine(&term, &halves[0], &halves[1], to + j * step + l);
    }
  }
}

INLINE void transpose_quarter(const double *from, int64_t from_step, double *to, int64_t to_step) {
  for (int64_t n = 0; n < HALF; n += 2) {
    const double *at = from + n;
    Half even = SHUFFLE(*(const Pair *)at, *(const Pair *)(at + 2 * from_step), 0, 1, 2, 3);
    Half odd = SHUFFLE(*(const Pair *)(at + from_step), *(const Pair *)(at + 3 * from_step), 0, 1, 2, 3);
    *(Half *)(to + n * to_step) = SHUFFLE(even, odd, 0, 4, 2, 6);
    *(Half *)(to + (n + 1) * to_step) = SHUFFLE(even, odd, 1, 5, 3, 7);
  }
}

// Transposes squares of 8 by 8. Each side has a step between its rows, and another to the next square.
FOR_WIDE_VECTORS static void transpose(int squares, const double *from, int64_t from_step, int64_t from_next,
                                       double *to, int64_t to_step, int64_t to_next) {
  for (; squares > 0; squares--, from += from_next, to += to_next)
    for (int64_t i = 0; i < BLOCK; i += HALF)
      for (int64_t j = 0; j < BLOCK; j += HALF)
        transpose_quarter(from + j * from_step + i, from_step, to + i * to_step + j, to_step);
}

// Up to BLOCK neighbouring lines.
typedef struct {
  const Lines *lines;
  int64_t first; // The index of the first cell.
  int count;
  bool is_f64;
} Block;

// How many of its elements move by whole squares.
static int squared_length(Block block) {
  return block.is_f64 && block.count == BLOCK && block.lines->step == 1 ? block.lines->length / BLOCK * BLOCK : 0;
}

static void take_block(Block block, const void *slab, Row *rows) {
  int done = squared_length(block);
  if (done)
    transpose(done / BLOCK, (const double *)slab + block.first, block.lines->stride[0], BLOCK, (double *)rows, BLOCK,
              (int64_t)BLOCK * BLOCK);
  for (int j = done; j < block.lines->length; j++)
    for (int l = 0; l < BLOCK; l++) {
      int64_t cell = block.first + j * block.lines->step + l * block.lines->stride[0];
      rows[j][l] = l >= block.count ? 0 : block.is_f64 ? ((const double *)slab)[cell] : ((const float *)slab)[cell];
    }
}

static void put_block(Block block, Row *rows, void *slab) {
  int done = squared_length(block);
  if (done)
    transpose(done / BLOCK, (const double *)rows, BLOCK, (int64_t)BLOCK * BLOCK, (double *)slab + block.first,
              block.lines->stride[0], BLOCK);
  for (int j = done; j < block.lines->length; j++)
    for (int l = 0; l < block.count; l++) {
      int64_t cell = block.first + j * block.lines->step + l * block.lines->stride[0];
      if (block.is_f64) ((double *)slab)[cell] = rows[j][l];
      else ((float *)slab)[cell] = (float)rows[j][l];
    }
}

static void transform_block(const FourierPlan *plan, Block block, const void *from, void *to, Row *scratch) {
  int n = plan->length;
  double *before = (double *)scratch, *after = (double *)(scratch + n);
  bool has_rows = block.is_f64 && block.count == BLOCK && block.lines->stride[0] == 1; // As they lie in the slab.
  bool is_plain = plan->transform.basis == BASIS_PERIODIC;                             // Its first stage does nothing.
  int64_t step = has_rows ? block.lines->step : BLOCK;
  if (!has_rows) take_block(block, from, is_plain ? scratch : scratch + n);
  if (has_rows || !is_plain)
    first_stage(plan->terms, n, has_rows ? (const double *)from + block.first : after, step, scratch);
  fftw_execute_dft(plan->fft, (fftw_complex *)before, (fftw_complex *)after);
  int64_t size = block.is_f64 ? 8 : 4, ahead = size * (block.first + BLOCK * block.lines->stride[0]);
  Upcoming next = {(const char *)from + ahead, (const char *)to + ahead,
                   size * (block.lines->step > 1 ? block.lines->step : BLOCK)};
  last_stage(plan->terms + n, n, (const Complex *)after, has_rows ? (double *)to + block.first : before, step, next);
  if (!has_rows) put_block(block, scratch, to);
}

typedef struct {
  const FourierPlan *plan;
  Lines lines;
  bool is_f64;
  const void *from;
  void *to;
  int64_t in_plane, blocks, parts;
} FourierJob;

static void transform_part(void *context, int part) {
  const FourierJob *job = context;
  const Lines *lines = &job->lines;
  for (int64_t n = job->blocks * part / job->parts; n < job->blocks * (part + 1) / job->parts; n++) {
    int64_t line = n % job->in_plane * BLOCK, left = lines->count[0] - line;
    Block block = {lines, line * lines->stride[0] + n / job->in_plane * lines->stride[1],
                   left < BLOCK ? (int)left : BLOCK, job->is_f64};
    transform_block(job->plan, block, job->from, job->to, job->plan->scratch + 2 * (int64_t)part * lines->length);
  }
}

bool fourier_run(FourierPlans *plans, const TilingLimits *limits, Team *team, const Pass *pass, const void *from,
                 void *to) {
  Lines lines = fourier_lines(pass->layout, pass->transform.axis);
  int64_t in_plane = (lines.count[0] + BLOCK - 1) / BLOCK, blocks = in_plane * lines.count[1];
  const FourierPlan *plan = plan_for(plans, pass->transform, lines.length, limits->threads);
  if (!plan) return false;
  int parts = tiling_threads(limits, box_cells(pass->range) * WORK_PER_CELL,
                             blocks < limits->threads ? (int)blocks : limits->threads);
  FourierJob job = {plan, lines, pass_slab_type(pass, 0) == GEN_F64, from, to, in_plane, blocks, parts};
  team_run(team, parts, transform_part, &job);
  return true;
}
