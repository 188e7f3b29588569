#include "gen/emit_in_place.h"

#include <string.h>

enum { LEAST_OUTPUTS = 5 };

bool gen_is_rewritten(const GenKernel *kernel, const GenOutput *output) {
  for (int n = 0; n < kernel->inputs.count; n++) {
    const GenInput *input = &kernel->inputs.items[n];
    if (!input->used || strcmp(input->name.text, output->name.text) != 0) continue;
    return !(input->low[0] && input->high[0]) && !(input->low[1] && input->high[1]) &&
           !(input->low[2] && input->high[2]);
  }
  return false;
}

bool gen_in_place_suits(const GenPlan *plan) {
  const GenKernel *kernel = &plan->kernel;
  if (kernel->thin || kernel->reduce != GEN_STORE || kernel->is_listed || kernel->uses_gathers || plan->is_sparse ||
      plan->shared.count)
    return false;
  int rewritten = 0;
  for (int n = 0; n < kernel->outputs.count; n++) rewritten += gen_is_rewritten(kernel, &kernel->outputs.items[n]);
  return rewritten >= LEAST_OUTPUTS && 2 * rewritten > kernel->outputs.count;
}

// Any output may lie on any input, so no store can come before this position.
static int last_read(const GenKernel *kernel, const GenWalk *walk) {
  int position = walk->order.count - 1;
  while (position >= walk->branch_end && gen_node(&kernel->graph, walk->order.items[position])->op != GEN_LOAD)
    position--;
  return position;
}

static void write_body(GenWriter *writer, const GenWalk *walk) {
  const GenKernel *kernel = writer->kernel;
  int earliest = last_read(kernel, walk), stored = 0;
  for (int position = 0; position < walk->order.count; position++) {
    gen_write_value(writer, walk, position, false);
    for (int n = 0; n < kernel->outputs.count; n++) {
      const GenOutput *output = &kernel->outputs.items[n];
      if (position != greater(earliest, gen_walk_position(walk, output->value))) continue;
      gen_line(writer, "real stored%d = store_%s(to%d + done, %s);", stored++, gen_types[output->type].name, n,
               gen_value_name(writer, walk, output->value).text);
      // Each vector has a total of its own, or a long chain of sums would make it wait for the one before.
      if (stored == 2) gen_line(writer, "real seen = stored0 + stored1;");
      else if (stored % 2 == 0) gen_line(writer, "seen = watch(seen, stored%d, stored%d);", stored - 2, stored - 1);
    }
  }
  if (stored % 2) gen_line(writer, "seen += stored%d;", stored - 1);
  gen_line(writer, "total += seen;");
  gen_write_limits(writer, walk, "call, ", ", end - i");
}

// The same loop takes the whole vectors, and then any part of one, which it stores aside.
void gen_in_place_write_row(GenWriter *writer, const GenWalk *walk) {
  const GenKernel *kernel = writer->kernel;
  for (int n = 0; n < kernel->outputs.count; n++)
    gen_line(writer, "%s aside%d[LANES];", gen_types[kernel->outputs.items[n].type].name, n);
  gen_line(writer, "for (int64_t start = first, done; start < end; start += done) {");
  gen_line(writer, "const int64_t whole = (end - start) & -LANES;");
  for (int n = 0; n < kernel->outputs.count; n++) {
    const GenOutput *output = &kernel->outputs.items[n];
    gen_line(writer, "%s *const to%d = whole ? out%d_%s + row_above0 + start : aside%d;", gen_types[output->type].name,
             n, n, output->name.text, n);
  }
  gen_line(writer, "real total = watched;");
  gen_line(writer, "done = 0;");
  gen_line(writer, "do {");
  gen_line(writer, "const int64_t i = start + done;");
  write_body(writer, walk);
  gen_line(writer, "} while ((done += LANES) < whole);");
  gen_line(writer, "if (whole) {");
  gen_line(writer, "watched = total;");
  gen_line(writer, "continue;");
  gen_line(writer, "}");
  for (int n = 0; n < kernel->outputs.count; n++) {
    const char *type = gen_types[kernel->outputs.items[n].type].name;
    gen_line(writer, "watched += store_part_%s(out%d_%s + row_above0 + start, load_%s(aside%d), end - start);", type, n,
             kernel->outputs.items[n].name.text, type, n);
  }
  gen_line(writer, "}");
}
