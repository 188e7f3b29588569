// The GLSL emitter: one invocation for each cell, or for each lane of a reduction.
#include "gen/emit.h"
#include "gen/writer.h"

static int first_param(const GenKernel *kernel) { return kernel->inputs.count + kernel->outputs.count; }

static void write_param(GenWriter *writer, int slot) {
  fprintf(writer->out, "f64_at(call.address[%d], 0)", first_param(writer->kernel) + slot);
}

static void write_read(GenWriter *writer, GenValue value) {
  const GenKernel *kernel = writer->kernel;
  const GenNode *node = gen_node(&kernel->graph, value);
  const GenInput *input = &kernel->inputs.items[node->slot];
  fprintf(writer->out, "to_real(%s_at(in%d_%s, cell", gen_types[input->type].name, node->slot, input->name.text);
  gen_write_offset(writer, value.at);
  fputs("))", writer->out);
}

static void write_preludes(GenWriter *writer, GenType real, GenReduce reduce, bool has_f64) {
  gen_line(writer, "#define NEAP_REAL_BITS %d", 8 * gen_types[real].size);
  gen_line(writer, "#define NEAP_HAS_F64 %d", has_f64);
  gen_write_prelude(writer, "gpu.glsl");
  if (reduce == GEN_STORE) return;
  gen_line(writer, "#define NEAP_REDUCE %d", (int)reduce);
  gen_write_prelude(writer, "gpu_reduce.glsl");
}

// The host works these out, as f64 is slow on most devices, unless they depend on a reduction that has yet to run.
static void write_uniforms(GenWriter *writer, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  const GenUniform *first = kernel->uniforms.items, *end = first + kernel->uniforms.count;
  for (const GenUniform *each = first; each < end; each++)
    if (each->rounded >= 0)
      gen_line(writer, "%s %s;", gen_declaration(writer, each->value),
               gen_value_name(writer, &kernel->walk, each->value).text);
  if (has_f64) {
    gen_line(writer, "if (call.address[%d] != 0) {", first_param(kernel));
    gen_write_uniforms(writer, false);
    gen_line(writer, "} else {");
  }
  for (const GenUniform *each = first; each < end; each++)
    if (each->rounded >= 0)
      gen_line(writer, "%s = to_%s(prepared(%d));", gen_value_name(writer, &kernel->walk, each->value).text,
               gen_ops[gen_node(&kernel->graph, each->value)->op].is_condition ? "condition" : "real",
               first_param(kernel) + kernel->params.count + each->rounded);
  if (has_f64) gen_line(writer, "}");
}

static void write_arguments(GenWriter *writer, bool has_f64) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "const ivec3 item = work_item();");
  gen_line(writer, "if (any(greaterThanEqual(item, triple(call.items)))) return;");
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

static void write_cell(GenWriter *writer) {
  gen_line(writer, "const int64_t cell = i + j * stride_y + k * stride_z;");
  gen_write_values(writer);
}

static void write_stencil(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  gen_line(writer, "const int i = call.from[0] + item.x, j = call.from[1] + item.y, k = call.from[2] + item.z;");
  write_cell(writer);
  for (int i = 0; i < kernel->outputs.count; i++) {
    const GenOutput *output = &kernel->outputs.items[i];
    gen_line(writer, "if (!store_%s(out%d_%s, cell, %s)) record_fault(i, j, k, %d);", gen_types[output->type].name, i,
             output->name.text, gen_value_name(writer, &kernel->walk, output->value).text, i);
  }
  gen_write_limits(writer, &kernel->walk, "", "");
}

static void write_reduction(GenWriter *writer) {
  const GenKernel *kernel = writer->kernel;
  const int *axes = kernel->axes;
  char inner = "ijk"[axes[0]];
  gen_line(writer, "const int %c = call.from[%d] + item.y, %c = call.from[%d] + item.z;", "ijk"[axes[1]], axes[1],
           "ijk"[axes[2]], axes[2]);
  gen_line(writer, "const int start = call.from[%d] + item.x / %d * %d;", axes[0], GEN_LANES, GEN_SEGMENT);
  gen_line(writer, "const int end = min(start + %d, call.to[%d]);", GEN_SEGMENT, axes[0]);
  for (int i = 0; i < kernel->outputs.count; i++) gen_line(writer, "wide lane%d = NEUTRAL;", i);
  gen_line(writer, "for (int %c = start + item.x %% %d; %c < end; %c += %d) {", inner, GEN_LANES, inner, inner,
           GEN_LANES);
  write_cell(writer);
  for (int i = 0; i < kernel->outputs.count; i++) {
    GenName value = gen_value_name(writer, &kernel->walk, kernel->outputs.items[i].value);
    gen_line(writer, "lane%d = combine(lane%d, to_wide(%s));", i, i, value.text);
    gen_line(writer, "if (is_fault(%s)) record_fault(i, j, k, %d);", value.text, i);
  }
  gen_line(writer, "}");
  for (int i = 0; i < kernel->outputs.count; i++)
    gen_line(writer, "wide_at(out%d_%s, item_number(item)) = lane%d;", i, kernel->outputs.items[i].name.text, i);
}

char *gen_emit_glsl(const GenKernel *kernel, bool has_f64) {
  GenWriter writer = {.kernel = kernel,
                      .real_declaration = "precise real",
                      .f64_suffix = "lf",
                      .write_read = write_read,
                      .write_param = write_param};
  if (!gen_writer_open(&writer)) return NULL;
  gen_line(&writer, "#version 460");
  gen_write_heading(&writer);
  if (kernel->uses_narrow_types) {
    gen_line(&writer, "#extension GL_EXT_shader_16bit_storage : require");
    gen_line(&writer, "#extension GL_EXT_shader_8bit_storage : require");
  }
  write_preludes(&writer, kernel->real, kernel->reduce, has_f64);
  if (kernel->uses_narrow_types) {
    gen_write_prelude(&writer, "half.h");
    gen_write_prelude(&writer, "gpu_narrow.glsl");
  }
  if (kernel->uses_elementary) gen_write_prelude(&writer, has_f64 ? "elementary.h" : "gpu_elementary_f32.glsl");
  if (kernel->limits.count) gen_write_prelude(&writer, "gpu_limit.glsl");
  if (kernel->rounded_uniforms && has_f64) gen_write_prelude(&writer, "uniform.h");
  if (kernel->uses_random) gen_write_prelude(&writer, "random.h");
  gen_line(&writer, "void main() {");
  write_arguments(&writer, has_f64);
  if (kernel->reduce == GEN_STORE) write_stencil(&writer);
  else write_reduction(&writer);
  gen_line(&writer, "}");
  return gen_writer_close(&writer);
}

char *gen_emit_glsl_combine(GenReduce reduce, bool has_f64) {
  GenWriter writer = {.f64_suffix = "lf"};
  if (!gen_writer_open(&writer)) return NULL;
  gen_line(&writer, "#version 460");
  write_preludes(&writer, GEN_F32, reduce, has_f64);
  gen_write_prelude(&writer, "gpu_combine.glsl");
  return gen_writer_close(&writer);
}

char *gen_emit_glsl_fourier(GenType real) {
  GenWriter writer = {.f64_suffix = "lf"};
  if (!gen_writer_open(&writer)) return NULL;
  gen_line(&writer, "#version 460");
  write_preludes(&writer, real, GEN_STORE, real == GEN_F64);
  gen_write_prelude(&writer, "gpu_fourier.glsl");
  return gen_writer_close(&writer);
}
