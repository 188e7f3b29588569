// The GLSL emitter: one invocation for each cell, or a row of a group for each segment of a reduction.
// emit_tile.h is for stencils whose cells share work.
#include "gen/emit.h"
#include "gen/emit_list.h"
#include "gen/emit_tile.h"
#include "gen/registers.h"

#include <stdlib.h>

enum {
  GROUP = 128,
  HELD = 8, // The outputs of a reduction that share a barrier.
};

static int first_param(const GenKernel *kernel) { return kernel->inputs.count + kernel->outputs.count; }

static void write_param(GenWriter *writer, int slot) {
  fprintf(writer->out, "f64_at(call.address[%d], 0)", first_param(writer->kernel) + slot);
}

static void write_read(GenWriter *writer, GenValue value) {
  const GenKernel *kernel = writer->kernel;
  const GenNode *node = gen_node(&kernel->graph, value);
  const GenInput *input = &kernel->inputs.items[node->slot];
  fprintf(writer->out, "to_real(%s_at(in%d_%s, %s", gen_types[input->type].name, node->slot, input->name.text,
          input->is_listed ? "i" : "cell");
  gen_write_offset(writer, value.at);
  fputs("))", writer->out);
}

static void write_preludes(GenWriter *writer, GenType real, GenReduce reduce, int held, bool has_f64) {
  gen_line(writer, "#define NEAP_REAL_BITS %d", 8 * gen_types[real].size);
  gen_line(writer, "#define NEAP_HAS_F64 %d", has_f64);
  gen_write_prelude(writer, "gpu.glsl");
  if (reduce == GEN_STORE) return;
  gen_line(writer, "#define NEAP_REDUCE %d", (int)reduce);
  gen_line(writer, "#define NEAP_HELD %d", held);
  gen_write_prelude(writer, "gpu_reduce.glsl");
}

static void write_uniforms(GenWriter *writer, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  const GenUniform *first = kernel->uniforms.items, *end = first + kernel->uniforms.count;
  int slots = first_param(kernel) + kernel->params.count;
  for (const GenUniform *each = first; each < end; each++)
    if (each->rounded >= 0)
      gen_line(writer, "%s %s = to_%s(prepared(%d));", gen_declaration(writer, each->value),
               gen_value_name(writer, &kernel->walk, each->value).text,
               gen_ops[gen_node(&kernel->graph, each->value)->op].is_condition ? "condition" : "real",
               slots + each->rounded);
  if (!has_f64) return;
  gen_line(writer, "if (FORM != READS_UNIFORMS) {");
  gen_write_uniforms(writer, false);
  gen_line(writer, "}");
  gen_line(writer, "if (FORM == WRITES_UNIFORMS) {");
  for (const GenUniform *each = first; each < end; each++)
    if (each->rounded >= 0)
      gen_line(writer, "prepare(%d, real(%s));", slots + each->rounded,
               gen_value_name(writer, &kernel->walk, each->value).text);
  gen_line(writer, "return;");
  gen_line(writer, "}");
}

static void write_arguments(GenWriter *writer, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "const int64_t stride_y = call.stride_y, stride_z = call.stride_z;");
  if (kernel->uses_gathers)
    gen_line(writer, "const int64_t other_stride_y = call.other_stride_y, other_stride_z = call.other_stride_z;");
  if (kernel->uses_random) gen_line(writer, "const uint64_t draw = call.draw;");
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.items[i].used)
      gen_line(writer, "const uint64_t in%d_%s = call.address[%d];", i, kernel->inputs.items[i].name.text, i);
  for (int i = 0; i < kernel->outputs.count; i++)
    gen_line(writer, "const uint64_t out%d_%s = call.address[%d];", i, kernel->outputs.items[i].name.text,
             kernel->inputs.count + i);
  if (kernel->rounded_uniforms) write_uniforms(writer, has_f64);
  gen_write_invariants(writer);
}

// In a listed kernel `i` is the number of an entry.
static void write_cell(GenWriter *writer, GenRegisters *registers) {
  const GenWalk *walk = &writer->kernel->walk;
  gen_line(writer, "const ivec3 place = %s;", writer->kernel->is_listed ? "entry_place(i)" : "ivec3(i, j, k)");
  gen_line(writer, "int64_t cell = place.x + place.y * stride_y + place.z * stride_z;");
  for (int n = 0; n < walk->order.count; n++) {
    gen_registers_restore(registers, writer, n);
    gen_write_value(writer, walk, n, false);
  }
}

// The last output is stored first, so that the first faulty one is recorded.
static void write_stores(GenWriter *writer, const GenWalk *walk) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "int faulty = -1;");
  for (int i = kernel->outputs.count - 1; i >= 0; i--) {
    const GenOutput *output = &kernel->outputs.items[i];
    gen_line(writer, "faulty = store_%s(out%d_%s, %s, %s) ? faulty : %d;", gen_types[output->type].name, i,
             output->name.text, output->is_listed ? "i" : "cell", gen_value_name(writer, walk, output->value).text, i);
  }
  gen_line(writer, "if (faulty >= 0) record_fault(place.x, place.y, place.z, faulty);");
  gen_write_limits(writer, walk, "", "");
}

static void write_stencil(GenWriter *writer, GenRegisters *registers) {
  gen_line(writer, "const ivec3 item = work_item();");
  gen_line(writer, "if (any(greaterThanEqual(item, triple(call.items)))) return;");
  gen_line(writer, "const int i = call.from[0] + item.x, j = call.from[1] + item.y, k = call.from[2] + item.z;");
  write_cell(writer, registers);
  write_stores(writer, &writer->kernel->walk);
}

static void write_listed(GenWriter *writer, GenRegisters *registers) {
  gen_line(writer, "const ivec3 item = work_item();");
  gen_line(writer, "if (item.y > 0 || !begins_cell(item.x)) return;");
  gen_line(writer, "const int j = 0, k = entry_place(item.x).z;");
  gen_line(writer, "for (int i = item.x;; i++) {");
  write_cell(writer, registers);
  write_stores(writer, &writer->kernel->walk);
  gen_line(writer, "if (%s) break;", writer->kernel->has_repeats ? "!is_entry_of(i + 1, place)" : "true");
  gen_line(writer, "}");
}

// Has every invocation hold its value of some outputs, from `first`, and says how many.
static int write_holding(GenWriter *writer, const char *held, int first) {
  int count = lesser(HELD, writer->kernel->outputs.count - first);
  for (int slot = 0; slot < count; slot++) gen_line(writer, "hold(%d, %s%d);", slot, held, first + slot);
  gen_line(writer, "barrier();");
  return count;
}

static void write_exchange(GenWriter *writer, const char *held) {
  for (int first = 0; first < writer->kernel->outputs.count; first += HELD) {
    for (int slot = 0, count = write_holding(writer, held, first); slot < count; slot++)
      gen_line(writer, "lane%d = add_held(%d, lane%d);", first + slot, slot, first + slot);
    gen_line(writer, "barrier();");
  }
}

// One invocation for each output, so that the shader has one tree for them all.
static void write_trees(GenWriter *writer) {
  for (int first = 0; first < writer->kernel->outputs.count; first += HELD) {
    if (first) gen_line(writer, "barrier();");
    int count = write_holding(writer, "lane", first);
    gen_line(writer, "if (column() < %d && item.y < call.items[1])", count);
    gen_line(writer, "  wide_at(call.address[%d + column()], row_number(item)) = held_tree(column());",
             writer->kernel->inputs.count + first);
  }
}

// A sum's values join their lanes in the order of the cells. For a least or a greatest value, order does not matter.
static void write_reduction(GenWriter *writer, GenRegisters *registers) {
  const GenKernel *kernel = writer->kernel;
  const int *axes = kernel->axes;
  bool is_ordered = kernel->reduce == GEN_SUM;
  gen_line(writer, "const ivec3 item = work_item();");
  gen_line(writer, "const int %c = call.from[%d] + item.y, %c = call.from[%d] + item.z;", "ijk"[axes[1]], axes[1],
           "ijk"[axes[2]], axes[2]);
  gen_line(writer, "const int start = call.from[%d] + group().x * %d;", axes[0], GEN_SEGMENT);
  gen_line(writer, "const int end = min(start + %d, call.to[%d]);", GEN_SEGMENT, axes[0]);
  for (int i = 0; i < kernel->outputs.count; i++) gen_line(writer, "wide lane%d = NEUTRAL;", i);
  // A segment has no more entries than cells, so the whole group can take the turns that its cells would need.
  gen_line(writer, "const int skipped = %s;",
           kernel->is_listed ? "start - first_entry(start, j, k), stop = first_entry(end, j, k)" : "0, stop = end");
  gen_line(writer, "for (int first = start; first < end; first += width()) {");
  gen_line(writer, "const int %c = first + column() - skipped;", "ijk"[axes[0]]);
  for (int i = 0; i < kernel->outputs.count; i++) gen_line(writer, "wide value%d = NEUTRAL;", i);
  gen_line(writer, "if (%c < stop && item.y < call.items[1]) {", "ijk"[axes[0]]);
  write_cell(writer, registers);
  gen_line(writer, "int faulty = -1;");
  for (int i = kernel->outputs.count - 1; i >= 0; i--) {
    GenName value = gen_value_name(writer, &kernel->walk, kernel->outputs.items[i].value);
    gen_line(writer, "value%d = to_wide(%s), faulty = is_fault(%s) ? %d : faulty;", i, value.text, value.text, i);
  }
  gen_line(writer, "if (faulty >= 0) record_fault(place.x, place.y, place.z, faulty);");
  gen_line(writer, "}");
  if (is_ordered) write_exchange(writer, "value");
  for (int i = 0; !is_ordered && i < kernel->outputs.count; i++)
    gen_line(writer, "lane%d = combine(lane%d, value%d);", i, i, i);
  gen_line(writer, "}");
  if (!is_ordered) write_exchange(writer, "lane");
  write_trees(writer);
}

static bool write_untiled(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  GenRegisters registers;
  bool ok = gen_registers_open(&registers, kernel, NULL);
  if (ok && kernel->reduce != GEN_STORE) write_reduction(writer, &registers);
  else if (ok && kernel->is_listed) write_listed(writer, &registers);
  else if (ok) write_stencil(writer, &registers);
  gen_registers_close(&registers);
  return ok;
}

static int64_t cell_work(const GenKernel *kernel) {
  enum { ACCESS = 16, SLOWER_IN_F64 = 8 };
  int64_t work = (int64_t)ACCESS * (1 + kernel->outputs.count);
  for (int n = 0; n < kernel->walk.order.count; n++) {
    const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[n]);
    if (node->varies) work += node->op == GEN_LOAD || node->op == GEN_RANDOM ? ACCESS : gen_ops[node->op].cost;
  }
  return kernel->real == GEN_F64 ? SLOWER_IN_F64 * work : work;
}

// An f32 kernel needs the functions of doubles only for its uniforms.
static void write_elementary(GenWriter *writer, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  bool in_f64 = false, in_f32 = false;
  for (int n = 0; n < kernel->walk.order.count; n++) {
    const GenNode *node = gen_node(&kernel->graph, kernel->walk.order.items[n]);
    *(node->is_uniform || kernel->real == GEN_F64 ? &in_f64 : &in_f32) |= gen_ops[node->op].is_elementary;
  }
  gen_write_prelude(writer, "gpu_exact.glsl");
  if (in_f64 && has_f64) gen_write_prelude(writer, "elementary.h");
  if (in_f32) gen_write_prelude(writer, "gpu_elementary_f32.glsl");
}

static bool write_shader(GenWriter *writer, const GenTile *tile, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "#version 460");
  gen_write_heading(writer);
  if (kernel->uses_narrow_types) {
    gen_line(writer, "#extension GL_EXT_shader_16bit_storage : require");
    gen_line(writer, "#extension GL_EXT_shader_8bit_storage : require");
  }
  gen_line(writer, "#define NEAP_GROUP %d", tile->width ? GEN_TILE_GROUP : GROUP);
  write_preludes(writer, kernel->real, kernel->reduce, lesser(kernel->outputs.count, HELD), has_f64);
  if (kernel->uses_narrow_types) {
    gen_write_prelude(writer, "half.h");
    gen_write_prelude(writer, "gpu_narrow.glsl");
  }
  write_elementary(writer, has_f64);
  gen_list_write_prelude(writer, "gpu_list.glsl");
  if (kernel->limits.count) gen_write_prelude(writer, "gpu_limit.glsl");
  if (kernel->rounded_uniforms && has_f64) gen_write_prelude(writer, "uniform.h");
  if (kernel->uses_random) gen_write_prelude(writer, "random.h");
  if (tile->width) gen_tile_write_prelude(writer, tile);
  gen_line(writer, "void main() {");
  write_arguments(writer, has_f64);
  bool ok = tile->width ? gen_tile_write(writer, tile, write_stores) : write_untiled(writer);
  gen_line(writer, "}");
  return ok;
}

bool gen_emit_glsl(const GenKernel *source, bool has_f64, GenShader *shader) {
  *shader = (GenShader){.kernel = *source, .work = cell_work(source)};
  GenKernel *kernel = &shader->kernel;
  kernel->uniforms.items = NULL, kernel->uniforms.count = kernel->uniforms.capacity = kernel->rounded_uniforms = 0;
  char *is_deciding = gen_find_deciding(kernel);
  GenWriter writer = {.kernel = kernel,
                      .real_declaration = "precise real",
                      .f64_suffix = "lf",
                      .is_deciding = is_deciding,
                      .write_read = write_read,
                      .write_param = write_param};
  GenTile tile = {0};
  bool ok = is_deciding && gen_list_uniforms(kernel) && gen_tile_plan(kernel, &tile) && gen_writer_open(&writer);
  if (ok) {
    ok = write_shader(&writer, &tile, has_f64);
    shader->text = gen_writer_close(&writer);
  }
  shader->tile[0] = tile.cells[0], shader->tile[1] = tile.cells[1];
  gen_plan_free(&tile.plan);
  free(is_deciding);
  return ok && shader->text;
}

void gen_shader_free(GenShader *shader) {
  free(shader->text);
  free(shader->kernel.uniforms.items);
}

// A shader that is all prelude. `option` is its NEAP_OPTION.
static char *emit_fixed(const char *file, GenType real, GenReduce reduce, bool has_f64, int option) {
  GenWriter writer = {.f64_suffix = "lf"};
  if (!gen_writer_open(&writer)) return NULL;
  gen_line(&writer, "#version 460");
  gen_line(&writer, "#define NEAP_GROUP %d", GROUP);
  gen_line(&writer, "#define NEAP_OPTION %d", option);
  write_preludes(&writer, real, reduce, 1, has_f64);
  gen_write_prelude(&writer, file);
  return gen_writer_close(&writer);
}

char *gen_emit_glsl_combine(GenReduce reduce, bool has_f64) {
  return emit_fixed("gpu_combine.glsl", GEN_F32, reduce, has_f64, 0);
}

char *gen_emit_glsl_fill(GenType real) { return emit_fixed("gpu_fill.glsl", real, GEN_STORE, real == GEN_F64, 0); }

char *gen_emit_glsl_fourier(GenType real, bool is_whole) {
  return emit_fixed("gpu_fourier.glsl", real, GEN_STORE, real == GEN_F64, is_whole ? GEN_SHORT_LINE : 0);
}
