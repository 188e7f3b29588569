// What the C and GLSL emitters share: indented text, and one line of arithmetic for each value.
#ifndef NEAP_GEN_WRITER_H
#define NEAP_GEN_WRITER_H

#include "gen/kernel.h"

#include <stdio.h>

typedef struct GenWriter GenWriter;
struct GenWriter {
  const GenKernel *kernel;
  const char *real_declaration;
  const char *f64_suffix;
  bool wraps_constants;    // In to_real(), which spreads a number over a vector.
  const char *is_deciding; // Optional, by node. Such quotients and roots use prelude/gpu_exact.glsl.
  int values_per_piece;    // Unless 0, END_PIECE follows each run of this many.
  // Writes a value that is read and not computed: a load or a shared node.
  void (*write_read)(GenWriter *writer, GenValue value);
  void (*write_param)(GenWriter *writer, int slot); // As it is given, before any rounding.
  // Optional, in place of declaring a gather by itself.
  void (*write_gathers)(GenWriter *writer, const GenWalk *walk, int position);
  const void *context; // For those functions.

  FILE *out;
  char *text;
  size_t length;
  int depth, origin;
};

bool gen_writer_open(GenWriter *writer);
// Returns the text, or NULL when memory ran out.
char *gen_writer_close(GenWriter *writer);

// Writes one line. A final "{" indents what follows, and a leading "}" ends that.
void gen_line(GenWriter *writer, const char *format, ...) __attribute__((format(printf, 2, 3), nonnull));
void gen_write_prelude(GenWriter *writer, const char *file);
void gen_write_heading(GenWriter *writer);
// Writes " + i - 2 * stride_y" and the like.
void gen_write_offset(GenWriter *writer, const int16_t at[3]);

// Computes an f32 kernel's uniforms in f64, and rounds those that cells use. Those are declared here if `declares`.
void gen_write_uniforms(GenWriter *writer, bool declares);
// Declares everything else that is the same in every cell.
void gen_write_invariants(GenWriter *writer);
const char *gen_declaration(const GenWriter *writer, GenValue value);
// Declares a value of the walk, if it varies, inside the guard's branch if it belongs there.
// It is read, not computed, if it is a load or `is_remembered`.
void gen_write_value(GenWriter *writer, const GenWalk *walk, int position, bool is_remembered);
// Gives a value that has been declared the same again.
void gen_write_again(GenWriter *writer, const GenWalk *walk, int position);
// Declares every value that varies and that the outputs depend on.
void gen_write_values(GenWriter *writer);
// How the text refers to a value of the walk.
GenName gen_value_name(const GenWriter *writer, const GenWalk *walk, GenValue value);
// A call of the prelude's test_limit for each limit, with a back end's own arguments before and after the rest.
void gen_write_limits(GenWriter *writer, const GenWalk *walk, const char *before, const char *after);
// Declares each of the guard's choices as its false value.
void gen_write_false_choices(GenWriter *writer, const GenWalk *walk);

#endif
