#include "src/vulkan/jobs.h"

#include "src/vulkan/faults.h"
#include "src/vulkan/fills.h"

#include <string.h>

enum {
  SCRATCHES = 8,                       // For the partial results of reductions that run side by side.
  TREE_SPAN = GEN_LANES * GROUP_ITEMS, // The values that one group of a tree combines.
  FEW_CELLS = 1 << 18, // With no more, it is quicker for each to compute the uniforms than to wait a wave.
  LIGHT_WORK = 256,
};

typedef struct {
  Gpu *gpu;
  const Batch *batch;
  Waves waves;
  VkDeviceAddress faults; // Of the next pass.
  double *uniforms;       // Room for those of any pass.
  size_t scratch_bytes;
  int reductions;
  char scratches[SCRATCHES]; // Their addresses stand for the parts of the buffer.
  Error *error;
} Planner;

static const Pipeline *form_of(Gpu *gpu, Shader *shader, GenForm form, Error *error) {
  if (!shader->forms[form])
    shader->forms[form] =
        pipelines_build(&gpu->pipelines, &gpu->device, strdup(shader->generated.text), (int)form, error);
  return shader->forms[form];
}

bool jobs_compile(Gpu *gpu, const Program *program, Error *error) {
  const GenKernel *kernel = program->kernel;
  bool is_plain = fills_find_rule(kernel, &(PlainRule){0}), has_f64 = gpu->device.adapter->has_f64;
  if (!is_plain && !form_of(gpu, program->code, GEN_READS_UNIFORMS, error)) return false;
  const Pipeline **helper = is_plain ? &gpu->fillers[kernel->real] : &gpu->combiners[kernel->reduce];
  if (*helper || (!is_plain && kernel->reduce == GEN_STORE)) return true;
  char *text = is_plain ? gen_emit_glsl_fill(kernel->real) : gen_emit_glsl_combine(kernel->reduce, has_f64);
  return (*helper = pipelines_build(&gpu->pipelines, &gpu->device, text, 0, error));
}

static bool out_of_memory(const Planner *planner) { return OUT_OF_MEMORY(planner->error); }

static VkDeviceAddress value_address(const Planner *planner, int index) {
  return planner->gpu->results.address + (size_t)index * VALUE_BYTES;
}

static VkDeviceAddress slab_address(const Planner *planner, const Pass *pass, int n) {
  const Buffer *slab = planner->batch->slabs.items[pass->first_slab + n];
  return slab ? slab->address + (uint64_t)pass_slab_offset(pass, n) : 0;
}

static VkDeviceAddress take_fault_words(Planner *planner, const Pass *pass) {
  planner->faults += faults_bytes(pass);
  return planner->faults - faults_bytes(pass);
}

// Gives the kernel as its shader sees it.
static const GenKernel *evaluate_uniforms(const Planner *planner, const Pass *pass) {
  const GenKernel *kernel = &((const Shader *)pass->program->code)->generated.kernel;
  gen_evaluate_uniforms(kernel, planner->batch->values.items, planner->batch->params.items + pass->first_param,
                        planner->uniforms);
  return kernel;
}

// As `prepared` in gen/prelude/gpu.glsl reads it.
static uint64_t bits_of(double value, GenType real) {
  union {
    uint64_t bits;
    double wide;
    float narrow;
  } number = {0};
  if (real == GEN_F64) number.wide = value;
  else number.narrow = (float)value;
  return number.bits;
}

// As `Part` in gen/prelude/gpu_fill.glsl.
typedef struct {
  int32_t from[3], to[3], shift[3], scale;
  uint64_t offset;
  VkDeviceAddress faults;
} FillPart;

static FillPart describe_fill(Planner *planner, const Pass *pass) {
  const GenKernel *kernel = evaluate_uniforms(planner, pass);
  PlainRule rule;
  fills_find_rule(kernel, &rule);
  double offset = -0.0; // Adding this changes nothing, not even a zero.
  for (int n = 0; rule.sign && n < kernel->uniforms.count; n++)
    if (kernel->uniforms.items[n].value.node == rule.offset.node) offset = rule.sign * planner->uniforms[n];
  FillPart part = {
      .scale = rule.scale, .offset = bits_of(offset, kernel->real), .faults = take_fault_words(planner, pass)};
  memcpy(part.from, pass->range.from, sizeof part.from);
  memcpy(part.to, pass->range.to, sizeof part.to);
  memcpy(part.shift, pass->shift, sizeof part.shift);
  return part;
}

static bool add_fills(Planner *planner, const Pass *passes, int count) {
  const GenKernel *kernel = passes->program->kernel;
  Dispatch dispatch = {.pipeline = planner->gpu->fillers[kernel->real],
                       .wave = waves_place(&planner->waves, (Job){passes, count, .length = 1}),
                       .items = {0, 1, count},
                       .work = LIGHT_WORK};
  for (int n = 0; n < count; n++) dispatch.items[0] = greater(dispatch.items[0], (int)box_cells(passes[n].range));
  size_t tail = sizeof(VkDeviceAddress) + (size_t)count * sizeof(FillPart);
  Call *call = dispatch.wave < 0 ? NULL : dispatches_add(&planner->gpu->dispatches, dispatch, tail);
  if (!call) return out_of_memory(planner);
  call->stride_y = passes->layout->stride[1];
  call->stride_z = passes->layout->stride[2];
  call->address[0] = slab_address(planner, passes, kernel->inputs.count);
  for (int n = 0; n < count; n++) ((FillPart *)&call->address[1])[n] = describe_fill(planner, passes + n);
  return true;
}

// gen/prelude/gpu_fourier.glsl says what a stage takes.
static bool add_stage(Planner *planner, const Pass *pass, const GpuFourier *plan, int64_t first_line, int stage,
                      int wave) {
  Lines lines = fourier_lines(pass->layout, pass->transform.axis);
  Dispatch dispatch = {.pipeline = plan->stage,
                       .wave = wave,
                       .items = {plan->is_small ? GROUP_ITEMS : lines.length, plan->pairs, 1},
                       .work = LIGHT_WORK};
  Call *call = dispatches_add(&planner->gpu->dispatches, dispatch, 4 * sizeof(VkDeviceAddress));
  if (!call) return out_of_memory(planner);
  call->stride_y = lines.stride[0];
  call->stride_z = lines.stride[1];
  call->draw = (uint64_t)lines.step;
  call->outputs = stage;
  call->from[0] = (int32_t)(first_line % lines.count[0]);
  call->from[1] = (int32_t)(first_line / lines.count[0]);
  memcpy(call->to, (int32_t[3]){lines.count[0], lines.count[1], lines.length}, sizeof call->to);
  call->address[0] = slab_address(planner, pass, 0);
  call->address[1] = slab_address(planner, pass, 1);
  call->address[2] = plan->terms[pass->transform.basis][pass->transform.inverse].address;
  call->address[3] = plan->buffer.address;
  return true;
}

static bool add_transform(Planner *planner, const Pass *pass) {
  Gpu *gpu = planner->gpu;
  const GpuFourier *plan = fourier_prepare(&gpu->fouriers, &gpu->device, &gpu->pipelines, pass, planner->error);
  if (!plan) return false;
  take_fault_words(planner, pass);
  int chunks = pieces(box_cells(pass->range) / plan->length, 2 * (int64_t)plan->pairs);
  int wave = waves_place(&planner->waves, plan->is_small ? (Job){pass, 1, .length = 1}
                                                         : (Job){pass, 1, .length = 3 * chunks, .scratch = plan});
  if (wave < 0) return out_of_memory(planner);
  if (plan->is_small) return add_stage(planner, pass, plan, 0, 0, wave);
  for (int chunk = 0; chunk < chunks; chunk++, wave += 3) {
    int64_t first_line = 2 * (int64_t)chunk * plan->pairs;
    Dispatch fft = {
        .fft = plan->fft, .wave = wave + 1, .items = {plan->length, plan->pairs, 1}, .work = (int64_t)4 * LIGHT_WORK};
    if (!add_stage(planner, pass, plan, first_line, 0, wave) ||
        !add_stage(planner, pass, plan, first_line, 1, wave + 2))
      return false;
    if (plan->fft && !dispatches_add(&gpu->dispatches, fft, 0)) return out_of_memory(planner);
  }
  return true;
}

// One round of a reduction's trees, with the values in each. When `each` is 1 they are done.
typedef struct {
  int64_t each, trees;
  int64_t rows; // The values in each of the second trees, while the first are at work.
} Level;

static Level settled(Level level) { return level.each > 1 ? level : (Level){level.rows, level.trees / level.rows, 1}; }

static Level first_level(const Pass *pass) {
  if (pass->program->kernel->reduce == GEN_STORE) return (Level){1, 0, 1};
  int64_t trees = pass_groups(pass) * pass_tree_rows(pass);
  return settled(
      (Level){pass_partials(pass) / trees, trees * pass->program->kernel->outputs.count, pass_tree_rows(pass)});
}

static Level next_level(Level level) {
  level.each = pieces(level.each, TREE_SPAN);
  return settled(level);
}

static size_t level_bytes(Level level) { return (size_t)(level.each * level.trees) * VALUE_BYTES; }

// Each level follows the last in the scratch memory.
static bool add_trees(Planner *planner, const Pass *pass, VkDeviceAddress values, int wave) {
  for (Level level = first_level(pass); level.each > 1; level = next_level(level)) {
    Dispatch dispatch = {.pipeline = planner->gpu->combiners[pass->program->kernel->reduce],
                         .wave = wave++,
                         .items = {pieces(level.each, GEN_LANES), (int)level.trees, 1},
                         .work = LIGHT_WORK};
    Call *call = dispatches_add(&planner->gpu->dispatches, dispatch, 2 * sizeof(VkDeviceAddress));
    if (!call) return out_of_memory(planner);
    call->to[0] = (int32_t)level.each;
    call->address[0] = values;
    values += level_bytes(level);
    call->address[1] = next_level(level).each > 1 ? values : value_address(planner, pass->first_result);
  }
  return true;
}

// gen/prelude/gpu.glsl says what a shader takes. A reduction's partial results go to `partials`.
static void write_call(Planner *planner, const Pass *pass, VkDeviceAddress partials, Call *call) {
  const GenKernel *kernel = pass->program->kernel;
  call->stride_y = pass->layout->stride[1];
  call->stride_z = pass->layout->stride[2];
  call->other_stride_y = pass->other->stride[1];
  call->other_stride_z = pass->other->stride[2];
  call->draw = pass->draw;
  call->faults = take_fault_words(planner, pass);
  memcpy(call->from, pass->range.from, sizeof pass->range.from);
  memcpy(call->to, pass->range.to, sizeof pass->range.to);
  call->outputs = kernel->outputs.count;
  call->entries = pass_entries(pass);
  call->fault_words = faults_numbering_words(pass);

  VkDeviceAddress *address = call->address;
  for (int n = 0; n < pass_slab_count(pass); n++) *address++ = slab_address(planner, pass, n);
  for (int n = 0; kernel->reduce != GEN_STORE && n < kernel->outputs.count; n++)
    *address++ = partials + (size_t)(n * pass_partials(pass)) * VALUE_BYTES;
  for (int n = 0; n < kernel->params.count; n++)
    *address++ = value_address(planner, planner->batch->params.items[pass->first_param + n]);
  if (waves_for_params(&planner->waves, pass)) return;
  kernel = evaluate_uniforms(planner, pass);
  for (int n = 0; n < kernel->uniforms.count; n++)
    if (kernel->uniforms.items[n].rounded >= 0)
      address[kernel->uniforms.items[n].rounded] = bits_of(planner->uniforms[n], kernel->real);
}

static Dispatch shape_of(const Pass *pass, const GenShader *shader) {
  Dispatch dispatch = {.tile = {shader->tile[0], shader->tile[1]}, .work = shader->work};
  for (int n = 0; n < 3; n++) dispatch.items[n] = pass_extent(pass, n);
  if (pass->listed && shader->kernel.reduce == GEN_STORE)
    memcpy(dispatch.items, (int[3]){greater(1, pass_entries(pass)), 1, 1}, sizeof dispatch.items);
  if (shader->kernel.reduce == GEN_STORE) return dispatch;
  int width = dispatches_group_width(greater(GEN_LANES, dispatch.items[0]));
  dispatch.work *= pieces(lesser(dispatch.items[0], GEN_SEGMENT), width);
  dispatch.items[0] = width * pass_segments(pass);
  return dispatch;
}

static bool add_kernel(Planner *planner, const Pass *pass) {
  Gpu *gpu = planner->gpu;
  Shader *shader = pass->program->code;
  const GenKernel *kernel = &shader->generated.kernel;
  // The host works out the uniforms, unless they depend on a reduction that has yet to run.
  int known = kernel->rounded_uniforms ? waves_for_params(&planner->waves, pass) : 0;
  bool is_small = gpu->device.stress ? pass->first_slab % 2 : box_cells(pass->range) <= FEW_CELLS;
  bool writes_uniforms = known && !is_small;

  Job job = {pass, 1, .earliest = known + writes_uniforms, .length = 1};
  VkDeviceAddress partials = value_address(planner, pass->first_result);
  for (Level level = first_level(pass); level.each > 1; level = next_level(level)) job.trees++;
  if (job.trees) {
    int scratch = planner->reductions++ % SCRATCHES;
    job.scratch = &planner->scratches[scratch];
    partials = gpu->partials.address + (size_t)scratch * planner->scratch_bytes;
  }

  Dispatch dispatch = shape_of(pass, &shader->generated);
  dispatch.pipeline =
      form_of(gpu, shader, known && is_small ? GEN_COMPUTES_UNIFORMS : GEN_READS_UNIFORMS, planner->error);
  if (!dispatch.pipeline || (writes_uniforms && !form_of(gpu, shader, GEN_WRITES_UNIFORMS, planner->error)))
    return false;
  dispatch.wave = waves_place(&planner->waves, job);
  int addresses = kernel->inputs.count + kernel->outputs.count + kernel->params.count + kernel->rounded_uniforms;
  Call *call = dispatch.wave < 0
                   ? NULL
                   : dispatches_add(&gpu->dispatches, dispatch, (size_t)addresses * sizeof(VkDeviceAddress));
  if (!call) return out_of_memory(planner);
  write_call(planner, pass, partials, call);
  if (writes_uniforms && !dispatches_add_single(&gpu->dispatches, shader->forms[GEN_WRITES_UNIFORMS], known))
    return out_of_memory(planner);
  return add_trees(planner, pass, partials, dispatch.wave + 1);
}

static bool reserve(Planner *planner) {
  int most_uniforms = 0, scratches = 0;
  for (int p = 0; p < planner->batch->passes.count; p++) {
    const Pass *pass = &planner->batch->passes.items[p];
    const GenKernel *kernel = &((const Shader *)pass->program->code)->generated.kernel;
    if (kernel->reduce != GEN_STORE && pass_partials(pass) * kernel->outputs.count > LAYOUT_MOST_CELLS)
      return REFUSE(planner->error, "%s has too many lines to reduce on Vulkan", pass->label);
    size_t bytes = 0;
    for (Level level = first_level(pass); level.each > 1; level = next_level(level)) bytes += level_bytes(level);
    if (bytes > planner->scratch_bytes) planner->scratch_bytes = bytes;
    scratches += bytes && scratches < SCRATCHES;
    most_uniforms = greater(most_uniforms, kernel->uniforms.count);
  }
  planner->uniforms = calloc((size_t)most_uniforms + 1, sizeof(double));
  return (planner->uniforms || out_of_memory(planner)) &&
         buffer_reserve(&planner->gpu->device, &planner->gpu->partials, BUFFER_ON_DEVICE,
                        (size_t)scratches * planner->scratch_bytes, planner->error);
}

bool jobs_list(Gpu *gpu, const Batch *batch, Error *error) {
  Planner planner = {.gpu = gpu, .batch = batch, .waves = {.batch = batch}, .error = error};
  planner.faults = value_address(&planner, batch->values.count);
  gpu->dispatches.list.count = gpu->dispatches.calls.count = 0;
  bool ok = reserve(&planner);
  for (const Pass *pass = batch->passes.items; ok && pass < batch->passes.items + batch->passes.count;) {
    int fills = pass->transform.basis ? 0 : fills_count(&planner.waves, pass);
    ok = fills                   ? add_fills(&planner, pass, fills)
         : pass->transform.basis ? add_transform(&planner, pass)
                                 : add_kernel(&planner, pass);
    pass += greater(fills, 1);
  }
  waves_free(&planner.waves);
  free(planner.uniforms);
  return ok;
}
