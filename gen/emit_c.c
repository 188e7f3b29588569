// The C emitter: loops along x, on the vector types that GCC and Clang share.
#include "gen/emit.h"
#include "gen/emit_gather.h"
#include "gen/emit_in_place.h"
#include "gen/emit_list.h"
#include "gen/sharing.h"

#include <stdlib.h>

enum {
  BUFFER_BYTES = 96 * 1024,
  LINE_BYTES = 64,
  MOST_STREAMS = 24,
  NO_ROW = -1000,
  LONG_BODY = 200,
  SCOUTED_STRIP = 4096,
  LONGEST_CHAIN = 12
};
enum { FIRST_CACHE = 3, SECOND_CACHE = 2 }; // As __builtin_prefetch numbers them.
enum { MOST_LOADS = 200, MOST_INVARIANTS = 200, MOST_VALUES = 4000, VALUES_PER_PIECE = 64 };

// A stencil has an index for each row that it reads; a boundary or a reduction has only its own cell's.
static void write_load(GenWriter *writer, const GenNode *node, GenValue value) {
  const GenInput *input = &writer->kernel->inputs.items[node->slot];
  fprintf(writer->out, "load_%s(in%d_%s + ", gen_types[input->type].name, node->slot, input->name.text);
  if (writer->kernel->reduce == GEN_STORE && !writer->kernel->thin) {
    fprintf(writer->out, "row_%s%d + i", value.at[1] < 0 ? "below" : "above", abs(value.at[1]));
    value.at[1] = 0;
  } else {
    fputs("cell", writer->out);
  }
  gen_write_offset(writer, value.at);
  fputc(')', writer->out);
}

static void write_param(GenWriter *writer, int slot) { fprintf(writer->out, "call->params[%d]", slot); }

static void write_read(GenWriter *writer, GenValue value) {
  const GenNode *node = gen_node(&writer->kernel->graph, value);
  if (writer->kernel->is_listed) {
    gen_list_write_load(writer, value);
  } else if (node->op == GEN_LOAD) {
    write_load(writer, node, value);
  } else {
    const GenPlan *plan = writer->context;
    int n = gen_plan_find(plan, value);
    fprintf(writer->out, "shared%d_%d_%d", n, plan->shared.items[n].high[1] - value.at[1],
            plan->shared.items[n].high[0] - value.at[0]);
  }
}

// Beyond these sizes, GCC's work on a loop grows with the square or the cube of its length.
static bool is_huge(const GenKernel *kernel, const GenWalk *body) {
  int loads = 0, invariants = 0;
  for (int n = 0; n < body->order.count; n++) {
    const GenNode *node = gen_node(&kernel->graph, body->order.items[n]);
    loads += node->op == GEN_LOAD;
    invariants += !node->varies;
  }
  return loads > MOST_LOADS || invariants > MOST_INVARIANTS || body->order.count > MOST_VALUES;
}

static void write_preludes(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  gen_write_heading(writer);
  if (writer->values_per_piece) gen_write_prelude(writer, "cpu_huge.h");
  else if (gen_in_place_suits(writer->context)) gen_write_prelude(writer, "cpu_in_place.h");
  gen_line(writer, "#define NEAP_REAL_BITS %d", 8 * gen_types[kernel->real].size);
  gen_line(writer, "#define NEAP_ONE_LANE %d", kernel->thin || kernel->has_repeats || kernel->axes[0] != 0);
  gen_line(writer, "#define NEAP_IN_PLACE %d", gen_in_place_suits(writer->context));
  gen_line(writer, "#define NEAP_MANY_STREAMS %d",
           !kernel->thin && kernel->inputs.count + kernel->outputs.count > MOST_STREAMS);
  gen_write_prelude(writer, "call.h");
  gen_write_prelude(writer, "cpu.h");
  gen_write_prelude(writer, "cpu_memory.h");
  if (kernel->uses_narrow_types) {
    gen_write_prelude(writer, "float_bits.h");
    gen_write_prelude(writer, "half.h");
    gen_write_prelude(writer, "cpu_narrow.h");
  }
  gen_list_write_prelude(writer, "cpu_list.h");
  if (kernel->limits.count) gen_write_prelude(writer, "cpu_limit.h");
  if (kernel->uses_gathers) gen_write_prelude(writer, "cpu_gather.h");
  if (kernel->uses_elementary || kernel->uses_random || kernel->rounded_uniforms)
    gen_write_prelude(writer, "cpu_scalar.h");
  if (kernel->rounded_uniforms) gen_write_prelude(writer, "uniform.h");
  if (kernel->uses_elementary || kernel->uses_random) {
    gen_write_prelude(writer, "elementary.h");
    gen_write_prelude(writer, "random.h");
    gen_write_prelude(writer, "cpu_lanes.h");
  }
  if (kernel->reduce != GEN_STORE) {
    gen_line(writer, "#define NEAP_REDUCE %d", (int)kernel->reduce);
    gen_write_prelude(writer, "cpu_reduce.h");
  }
}

static void write_arguments(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "const int64_t stride_y = call->stride[1], stride_z = call->stride[2];");
  gen_line(writer, "const int from_i = call->from[0], from_j = call->from[1], from_k = call->from[2];");
  gen_line(writer, "const int to_i = call->to[0], to_j = call->to[1], to_k = call->to[2];");
  if (kernel->uses_gathers)
    gen_line(writer, "const int64_t other_stride_y = call->other_stride[1], other_stride_z = call->other_stride[2];");
  if (kernel->uses_random) gen_line(writer, "const uint64_t draw = call->draw;");
  for (int i = 0; i < kernel->inputs.count; i++) {
    const GenInput *input = &kernel->inputs.items[i];
    if (input->used)
      gen_line(writer, "const %s *const in%d_%s = call->inputs[%d];", gen_types[input->type].name, i, input->name.text,
               i);
  }
  for (int i = 0; kernel->reduce == GEN_STORE && i < kernel->outputs.count; i++) {
    const GenOutput *output = &kernel->outputs.items[i];
    gen_line(writer, "%s *const out%d_%s = call->outputs[%d];", gen_types[output->type].name, i, output->name.text, i);
  }
  gen_write_uniforms(writer, true);
  gen_write_invariants(writer);
}

// Declares a shared node as it was some rows and columns ago: shared<node>_<rows>_<columns>.
static void write_memories(GenWriter *writer, const GenPlan *plan, int n, int *slot) {
  const GenShared *shared = &plan->shared.items[n];
  gen_line(writer, "real shared%d_0_0 = %s;", n, gen_value_name(writer, &plan->walk, gen_shared_value(shared)).text);
  for (int age = 0; age <= shared->rows; age++) {
    if (age)
      gen_line(writer, "real shared%d_%d_0 = exchange(&(*above)[%d], shared%d_%d_0);", n, age, (*slot)++, n, age - 1);
    for (int column = 1; column <= gen_plan_columns(plan, shared, age); column++)
      gen_line(writer, "real shared%d_%d_%d = slide(&last%d_%d_%d, shared%d_%d_%d);", n, age, column, n, age, column, n,
               age, column - 1);
  }
}

static void write_registers(GenWriter *writer, const GenPlan *plan) {
  for (int n = 0; n < plan->shared.count; n++)
    for (int age = 0; age <= plan->shared.items[n].rows; age++)
      for (int column = 1; column <= gen_plan_columns(plan, &plan->shared.items[n], age); column++)
        gen_line(writer, "real last%d_%d_%d = {0};", n, age, column);
}

static void write_body(GenWriter *writer, const GenPlan *plan) {
  for (int position = 0, n = 0, slot = 0; position < plan->walk.order.count; position++) {
    GenValue value = plan->walk.order.items[position];
    bool is_next_shared = n < plan->shared.count && plan->shared.items[n].walked == position + 1;
    gen_write_value(writer, &plan->walk, position, plan->is_shared[value.node] && !is_next_shared);
    if (is_next_shared) write_memories(writer, plan, n++, &slot);
  }
}

// The rows before the first that is stored feed only what is remembered. The rest of their reads stay in bounds.
static void write_rows(GenWriter *writer, int early) {
  int low = 0, high = 0;
  for (int n = 0; n < writer->kernel->inputs.count; n++) {
    const GenInput *input = &writer->kernel->inputs.items[n];
    low = lesser(low, input->low[1]), high = greater(high, input->high[1]);
  }
  for (int y = low; y <= high; y++) {
    GenName row;
    snprintf(row.text, sizeof row.text, y - early < low ? "at_least(j %+d, from_j %+d)" : "(j %+d)", y, low);
    gen_line(writer, "const int64_t row_%s%d = %s * stride_y + k * stride_z;", y < 0 ? "below" : "above", abs(y),
             row.text);
  }
}

// The input that a scout only copies to an output, or -1.
static int copied_input(const GenKernel *kernel, const GenOutput *output) {
  for (int n = 0; n < kernel->choices.count; n++) {
    if (gen_key(kernel->choices.items[n]) != gen_key(output->value)) continue;
    GenValue value = gen_argument(&kernel->graph, output->value, 2);
    const GenNode *node = gen_node(&kernel->graph, value);
    if (node->op == GEN_LOAD && !value.at[0] && !value.at[1] && !value.at[2]) return node->slot;
  }
  return -1;
}

// `how` is "store", "stream" or "store_part".
static void write_stores(GenWriter *writer, const GenWalk *walk, const char *how, const char *count) {
  int outputs = writer->kernel->outputs.count;
  // A long chain of sums would make each vector wait for the one before.
  bool has_own_total = !writer->kernel->thin && outputs > LONGEST_CHAIN;
  const char *total = has_own_total ? "seen" : "watched";
  if (has_own_total) gen_line(writer, "real seen = to_real(1);");
  for (int i = 0; i < outputs; i++) {
    const GenOutput *output = &writer->kernel->outputs.items[i];
    const GenPlan *plan = writer->context;
    int copied = plan->is_sparse ? copied_input(writer->kernel, output) : -1;
    char unless[192] = "";
    if (copied >= 0)
      snprintf(unless, sizeof unless, "(const void *)in%d_%s == out%d_%s ? (real){0} : ", copied,
               writer->kernel->inputs.items[copied].name.text, i, output->name.text);
    gen_line(writer, "real stored%d = %s%s_%s(out%d_%s + %s, %s%s);", i, unless, how, gen_types[output->type].name, i,
             output->name.text, writer->kernel->thin ? "cell" : "row_above0 + i",
             gen_value_name(writer, walk, output->value).text, count);
    if (writer->kernel->thin) gen_line(writer, "total += stored%d[0];", i);
    else if (i % 2) gen_line(writer, "%s = watch(%s, stored%d, stored%d);", total, total, i - 1, i);
    else if (i == outputs - 1) gen_line(writer, "%s += stored%d;", total, i);
  }
  if (has_own_total) gen_line(writer, "watched += seen;");
}

static void write_outputs(GenWriter *writer, const GenWalk *walk) {
  gen_line(writer, "if (__builtin_expect((unsigned)(i - first) < whole, 1)) {");
  for (int n = 0; n < writer->kernel->outputs.count; n++)
    if (!gen_is_rewritten(writer->kernel, &writer->kernel->outputs.items[n]))
      gen_line(writer, "fetch_ahead(out%d_%s + row_above0 + i);", n, writer->kernel->outputs.items[n].name.text);
  write_stores(writer, walk, "store", "");
  gen_line(writer, "} else if (i < first || j < from_j) {");
  gen_line(writer, "continue;");
  gen_line(writer, "} else if (i + LANES <= end) {");
  write_stores(writer, walk, "stream", "");
  gen_line(writer, "} else {");
  write_stores(writer, walk, "store_part", ", end - i");
  gen_line(writer, "}");
  gen_write_limits(writer, walk, "call, ", ", end - i");
}

static void write_fault_search(GenWriter *writer) {
  gen_line(writer, "if (call->fault_limit || !any_lane(unless_finite(watched))) return;");
  for (int i = 0; i < writer->kernel->outputs.count; i++)
    gen_line(writer, "find_fault(call, %d, sizeof(%s));", i, gen_types[writer->kernel->outputs.items[i].type].name);
}

// A scout does not touch an input that it would only store back where it is.
static bool is_passed_on(const GenKernel *kernel, int input) {
  for (int n = 0; n < kernel->outputs.count; n++) {
    const GenOutput *output = &kernel->outputs.items[n];
    if (copied_input(kernel, output) == input && gen_is_rewritten(kernel, output)) return true;
  }
  return false;
}

// The furthest row of a plane in which an input is loaded, or NO_ROW.
static int furthest_row(const GenKernel *kernel, int input, int plane, bool skips_guarded) {
  int row = NO_ROW;
  for (int n = 0; n < kernel->walk.order.count; n++) {
    GenValue value = kernel->walk.order.items[n];
    const GenNode *node = gen_node(&kernel->graph, value);
    if (node->op != GEN_LOAD || node->slot != input || value.at[2] != plane || value.at[1] <= row) continue;
    if (!skips_guarded || !gen_is_guarded(kernel, value)) row = value.at[1];
  }
  return row;
}

static bool is_deep(const GenKernel *kernel) {
  for (int n = 0; n < kernel->inputs.count; n++)
    if (kernel->inputs.items[n].high[2] - kernel->inputs.items[n].low[2] >= GEN_DEEP) return true;
  return false;
}

// Asks for the next row of each input's furthest plane, where the processor would not: a long body leaves it no view of
// the next cells, a strip cuts its prefetching short, and a deep stencil has more streams than it follows.
// What a guard hides is mostly not wanted, unless a scout has found that it is.
static void write_prefetches(GenWriter *writer, bool is_scout) {
  const GenKernel *kernel = writer->kernel;
  const GenPlan *plan = writer->context;
  for (int n = 0; n < kernel->inputs.count; n++) {
    const GenInput *input = &kernel->inputs.items[n];
    if (!input->used || input->is_gathered || (is_scout && is_passed_on(kernel, n))) continue;
    int row = furthest_row(kernel, n, input->high[2], is_scout || !plan->is_sparse);
    if (row != NO_ROW)
      gen_line(writer, "__builtin_prefetch(in%d_%s + row_above0 + %d * stride_y + %d * stride_z + i, 0, %d);", n,
               input->name.text, row + 1, input->high[2], is_deep(kernel) ? FIRST_CACHE : SECOND_CACHE);
  }
  for (int n = 0; n < kernel->outputs.count; n++)
    if (!gen_is_rewritten(kernel, &kernel->outputs.items[n]))
      gen_line(writer, "%s__builtin_prefetch(out%d_%s + row_above0 + stride_y + i, 0, %d);",
               is_scout ? "if (!stream) " : "", n, kernel->outputs.items[n].name.text, SECOND_CACHE);
}

// Goes along a row that lies `early` ahead. Each vector shifts a bit into its word of `scouted`: 1 if the guard holds
// anywhere in it, and otherwise 0, and then it stores the outputs itself.
static void write_scout(GenWriter *writer, const GenKernel *kernel, int early) {
  const GenKernel *body = writer->kernel;
  const GenWalk *walk = &kernel->walk;
  writer->kernel = kernel;
  gen_line(writer, "for (int n = 0; n < vectors; n++) scouted[n] = scouted[n] << 1 & %uu;", (2U << early) - 1);
  gen_line(writer, "const int ahead = j + %d;", early);
  gen_line(writer, "if (ahead < to_j) {");
  gen_line(writer, "const int j = ahead;");
  write_rows(writer, 0);
  gen_line(writer, "const unsigned whole = stream ? 0 : (end - first) & -LANES;");
  gen_line(writer, "uint32_t *busy = scouted + early / LANES;");
  gen_line(writer, "for (int64_t i = first; i < end; i += LANES, busy++) {");
  write_prefetches(writer, true);
  for (int position = 0; position < walk->branch_start; position++) gen_write_value(writer, walk, position, false);
  gen_line(writer, "if (any_lane(%s)) {",
           gen_value_name(writer, walk, gen_argument(&kernel->graph, kernel->choices.items[0], 0)).text);
  gen_line(writer, "*busy |= 1;");
  gen_line(writer, "continue;");
  gen_line(writer, "}");
  gen_write_false_choices(writer, walk);
  for (int position = walk->branch_end; position < walk->order.count; position++)
    gen_write_value(writer, walk, position, false);
  write_outputs(writer, walk);
  gen_line(writer, "}");
  gen_line(writer, "}");
  writer->kernel = body;
}

static void write_row(GenWriter *writer, const GenPlan *plan) {
  gen_line(writer, "const unsigned whole = j < from_j || stream ? 0 : (end - first) & -LANES;");
  write_registers(writer, plan);
  if (plan->rows) gen_line(writer, "real (*above)[%d] = remembered;", plan->rows);
  gen_line(writer, "for (int64_t i = first - early; i < end; i += LANES%s) {", plan->rows ? ", above++" : "");
  if (plan->is_sparse) {
    gen_line(writer, "const uint32_t *busy = scouted + (i - first + early) / LANES;");
    gen_line(writer, "if (!any_word(busy, 1 + early / LANES)) continue;");
  }
  if ((plan->rows && plan->walk.order.count > LONG_BODY) || is_deep(writer->kernel)) write_prefetches(writer, false);
  if (writer->kernel->is_on_points && !plan->shared.count) gen_gather_write_lookahead(writer, &plan->walk);
  write_body(writer, plan);
  if (plan->is_sparse) gen_line(writer, "if (!(*busy >> %d & 1)) continue;", plan->early[1]);
  write_outputs(writer, &plan->walk);
  gen_line(writer, "}");
}

static void write_stencil(GenWriter *writer, const GenPlan *plan, const GenKernel *guarded) {
  const GenKernel *kernel = writer->kernel;
  int strip = 1 << 30;
  gen_line(writer, "const int early = whole_vectors(%d);", plan->early[0]);
  if (plan->is_sparse) strip = SCOUTED_STRIP;
  if (plan->rows) {
    for (strip = 256; 2 * strip * plan->rows * gen_types[kernel->real].size <= BUFFER_BYTES;) strip *= 2;
    gen_line(writer, "real remembered[(%d + %d) / LANES + 2][%d];", strip, plan->early[0], plan->rows);
  }
  gen_line(writer, "const bool stream = call->stream && from_i %% LANES == 0;");
  gen_line(writer, "real watched = to_real(1);");
  gen_line(writer, "for (int k = from_k; k < to_k; k++) {");
  gen_line(writer, "for (int64_t first = from_i, end; first < to_i; first = end) {");
  gen_line(writer, "end = first + strip_width(to_i - first, %d);", strip);
  if (plan->rows)
    gen_line(writer, "clear(remembered[0], (early + whole_vectors(end - first)) / LANES * %d);", plan->rows);
  if (plan->is_sparse) {
    gen_line(writer, "const int vectors = (early + whole_vectors(end - first)) / LANES;");
    gen_line(writer, "uint32_t scouted[(%d + 2 * %d) / LANES + 4] = {0};", strip, plan->early[0]);
  }
  gen_line(writer, "for (int j = from_j - %d; j < to_j; j++) {", plan->early[1]);
  if (plan->is_sparse) write_scout(writer, guarded, plan->early[1]);
  write_rows(writer, plan->early[1]);
  if (gen_in_place_suits(plan)) gen_in_place_write_row(writer, &plan->walk);
  else write_row(writer, plan);
  for (int loop = 0; loop < 3; loop++) gen_line(writer, "}");
  gen_line(writer, "if (stream) finish_streaming();");
  write_fault_search(writer);
}

// One cell at a time, along the rows or, on the sides of x, down the one column.
static void write_boundary(GenWriter *writer) {
  gen_line(writer, "const bool is_column = to_i - from_i == 1;");
  gen_line(writer,
           "const int lines = is_column ? 1 : to_j - from_j, length = is_column ? to_j - from_j : to_i - from_i;");
  gen_line(writer, "const int64_t step = is_column ? stride_y : 1;");
  gen_line(writer, "scalar total = 0;"); // GCC would keep a vector of one lane in memory.
  gen_line(writer, "for (int k = from_k; k < to_k; k++) {");
  gen_line(writer, "for (int line = from_j; line < from_j + lines; line++) {");
  gen_line(writer, "int64_t cell = from_i + line * stride_y + k * stride_z;");
  gen_line(writer, "for (int n = 0; n < length; n++, cell += step) {");
  gen_line(writer, "const int i = from_i + n * !is_column, j = line + n * is_column;");
  gen_write_values(writer);
  write_stores(writer, &writer->kernel->walk, "store", "");
  for (int loop = 0; loop < 3; loop++) gen_line(writer, "}");
  gen_line(writer, "const real watched = to_real(total);");
  write_fault_search(writer);
}

// Evaluates a piece of a line into an array, and adds that to the running results.
static void write_reduction(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  char inner = "ijk"[kernel->axes[0]], middle = "ijk"[kernel->axes[1]], outer = "ijk"[kernel->axes[2]];
  int count = kernel->outputs.count;
  gen_line(writer, "double *partial = call->partials;");
  if (kernel->is_listed) gen_list_declare_lanes(writer);
  gen_line(writer, "for (int %c = from_%c; %c < to_%c; %c++) {", outer, outer, outer, outer, outer);
  gen_line(writer, "for (int %c = from_%c; %c < to_%c; %c++) {", middle, middle, middle, middle, middle);
  gen_line(writer, "for (int start = from_%c; start < to_%c; start += %d, partial++) {", inner, inner, GEN_SEGMENT);
  gen_line(writer, "const int end = to_%c - start > %d ? start + %d : to_%c;", inner, GEN_SEGMENT, GEN_SEGMENT, inner);
  gen_line(writer, "Running running[%d];", count);
  gen_line(writer, "for (int n = 0; n < %d; n++) running_clear(&running[n]);", count);
  gen_line(writer, "for (int first = %s; first < stop; first += PIECE) {",
           kernel->is_listed ? "first_entry(call, start, j, k), stop = first_entry(call, end, j, k)"
                             : "start, stop = end");
  gen_line(writer, "const int last = stop - first > PIECE ? first + PIECE : stop;");
  gen_line(writer, "_Alignas(%d) double piece[%d][PIECE];", LINE_BYTES, count);
  gen_line(writer, "for (int %c = first; %c < last; %c += LANES) {", inner, inner, inner);
  if (kernel->is_listed) gen_list_fill_lanes(writer, "last");
  else gen_line(writer, "const int64_t cell = i + j * stride_y + k * stride_z;");
  gen_write_values(writer);
  for (int i = 0; i < count; i++)
    gen_line(writer, "store_f64(piece[%d] + %c - first, %s); // %s.", i, inner,
             gen_value_name(writer, &kernel->walk, kernel->outputs.items[i].value).text,
             kernel->outputs.items[i].name.text);
  gen_line(writer, "}");
  gen_line(writer, "for (int n = 0; n < %d; n++) {", count);
  gen_line(writer, "const int bad = running_add(&running[n], piece[n], last - first), %c = first + bad;", inner);
  gen_line(writer, "if (bad >= 0) %s;",
           kernel->is_listed ? "record_entry_fault(call, i, n)" : "record_fault(call, i, j, k, n)");
  gen_line(writer, "}");
  gen_line(writer, "}");
  gen_line(writer, "for (int n = 0; n < %d; n++) partial[n * call->partial_stride] = running_total(&running[n]);",
           count);
  for (int loop = 0; loop < 3; loop++) gen_line(writer, "}");
}

char *gen_emit_c(const GenKernel *kernel) {
  GenPlan plan;
  GenWriter writer = {.kernel = &plan.kernel,
                      .real_declaration = "real",
                      .f64_suffix = "",
                      .wraps_constants = true,
                      .write_read = write_read,
                      .write_param = write_param,
                      .write_gathers = gen_gather_write_c,
                      .context = &plan};
  char *text = NULL;
  if (gen_plan(kernel, &plan) && gen_writer_open(&writer)) {
    if (is_huge(kernel, &plan.walk)) writer.values_per_piece = VALUES_PER_PIECE;
    write_preludes(&writer);
    gen_line(&writer, "void neap_kernel(NeapCall *call) {");
    write_arguments(&writer);
    if (kernel->thin) write_boundary(&writer);
    else if (kernel->reduce != GEN_STORE) write_reduction(&writer);
    else if (kernel->is_listed) gen_list_write_c(&writer);
    else write_stencil(&writer, &plan, kernel);
    gen_line(&writer, "}");
    text = gen_writer_close(&writer);
  }
  gen_plan_free(&plan);
  return text;
}
