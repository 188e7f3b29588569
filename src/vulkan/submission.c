#include "src/vulkan/submission.h"

#include "src/vulkan/waves.h"

#include <string.h>

enum { GROUP_SHIFT = 7, VALUE_BYTES = 8, FAULT_BITS = 31, STAGE_ADDRESSES = 4 };

// As `Call` in gen/prelude/gpu.glsl.
typedef struct {
  int64_t stride_y, stride_z, other_stride_y, other_stride_z;
  uint64_t draw;
  VkDeviceAddress faults;
  int32_t from[3], to[3], items[3], group_shift, outputs, fault_words;
  VkDeviceAddress address[];
} Call;

// Where the parts of one batch lie, in both the staging buffer and the argument buffer.
typedef struct {
  Gpu *gpu;
  const Batch *batch;
  bool *is_result;       // By value: a reduction of this submission writes it.
  double *uniforms;      // Room for those of any pass.
  size_t *fault_offsets; // By pass, and one more: the end of what comes back.
  size_t next_call, bytes, partial_bytes;
} Submission;

static size_t aligned(size_t bytes) { return (bytes + 15) / 16 * 16; }
static size_t call_bytes(int addresses) { return aligned(sizeof(Call) + (size_t)addresses * sizeof(VkDeviceAddress)); }
static int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }

static int address_count(const GenKernel *kernel) {
  return kernel->inputs.count + kernel->outputs.count + kernel->params.count + kernel->rounded_uniforms;
}

// The words that can number any of a pass's faults. gen/prelude/gpu_limit.glsl describes those that follow them.
static int fault_words(const Pass *pass) {
  return (int)(box_cells(pass->range) * greater(1, pass->program->kernel->outputs.count) >> FAULT_BITS) + 1;
}

// How many lanes a reduction has for each output.
static int64_t lane_count(const Pass *pass) {
  return (int64_t)GEN_LANES * pass_segments(pass) * pass_extent(pass, 1) * pass_extent(pass, 2);
}

// One round of a reduction's trees, with the values in each.
typedef struct {
  int64_t each, trees;
  int64_t rows; // The values in each of the second trees, while the first are at work.
} Level;

static Level first_level(const Pass *pass) {
  int64_t trees = pass_groups(pass) * pass_tree_rows(pass);
  return (Level){lane_count(pass) / trees, trees * pass->program->kernel->outputs.count, pass_tree_rows(pass)};
}

static Level next_level(Level level) {
  level.each = pieces(level.each, GEN_LANES);
  return level.each > 1 ? level : (Level){level.rows, level.trees / level.rows, 1};
}

static bool measure(Submission *submission, Error *error) {
  const Batch *batch = submission->batch;
  size_t offset = (size_t)batch->values.count * VALUE_BYTES, calls = 0;
  for (int p = 0; p < batch->passes.count; p++) {
    const Pass *pass = &batch->passes.items[p];
    const GenKernel *kernel = pass->program->kernel;
    submission->fault_offsets[p] = offset;
    offset += sizeof(uint32_t) * (size_t)(fault_words(pass) + kernel->limits.count * (1 + fault_words(pass)));
    calls += call_bytes(address_count(kernel));
    if (pass->transform.basis) {
      Gpu *gpu = submission->gpu;
      const GpuFourier *plan = fourier_prepare(&gpu->fouriers, &gpu->device, &gpu->pipelines, pass, error);
      if (!plan) return false;
      calls += 2 * call_bytes(STAGE_ADDRESSES) *
               (size_t)pieces(box_cells(pass->range) / plan->length, 2 * (int64_t)plan->pairs);
    }
    if (kernel->reduce == GEN_STORE) continue;
    int64_t lanes = lane_count(pass) * kernel->outputs.count;
    if (lanes > LAYOUT_MOST_CELLS) return REFUSE(error, "%s has too many lines to reduce on Vulkan", pass->label);
    // Each level of the tree follows the last in the buffer.
    size_t partials = 0;
    for (Level level = first_level(pass); level.each > 1; level = next_level(level)) {
      partials += (size_t)(level.each * level.trees) * VALUE_BYTES;
      calls += call_bytes(2);
    }
    if (partials > submission->partial_bytes) submission->partial_bytes = partials;
  }
  submission->fault_offsets[batch->passes.count] = offset;
  submission->next_call = aligned(offset);
  submission->bytes = submission->next_call + calls;
  return true;
}

static Call *new_call(Submission *submission, int addresses) {
  void *call = submission->gpu->staging.mapped + submission->next_call;
  submission->next_call += call_bytes(addresses);
  return memset(call, 0, call_bytes(addresses));
}

static void dispatch(const Gpu *gpu, const Pipeline *pipeline, Call *call) {
  // A group is as wide as the range allows, so that a thin range does not leave most of it idle.
  int shift = 0;
  while (shift < GROUP_SHIFT && 1 << shift < call->items[0]) shift++;
  call->group_shift = shift;
  int64_t groups[3] = {pieces(call->items[0], 1 << shift), pieces(call->items[1], 1 << (GROUP_SHIFT - shift)),
                       call->items[2]};
  const uint32_t *most = gpu->device.adapter->properties.limits.maxComputeWorkGroupCount;

  VkCommandBuffer commands = gpu->device.commands;
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
  VkDeviceAddress address = gpu->arguments.address + (size_t)((char *)call - gpu->staging.mapped);
  for (int64_t z = 0; z < groups[2]; z += most[2])
    for (int64_t y = 0; y < groups[1]; y += most[1])
      for (int64_t x = 0; x < groups[0]; x += most[0]) {
        PushConstants push = {.call = address, .first_group = {(int32_t)x, (int32_t)y, (int32_t)z}};
        uint32_t count[3];
        for (int axis = 0; axis < 3; axis++) {
          int64_t left = groups[axis] - push.first_group[axis];
          count[axis] = left < most[axis] ? (uint32_t)left : most[axis];
        }
        vkCmdPushConstants(commands, gpu->pipelines.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, &push);
        vkCmdDispatch(commands, count[0], count[1], count[2]);
      }
}

static VkDeviceAddress value_address(const Gpu *gpu, int index) {
  return gpu->arguments.address + (size_t)index * VALUE_BYTES;
}

static void record_tree(Submission *submission, const Pass *pass) {
  const Gpu *gpu = submission->gpu;
  const GenKernel *kernel = pass->program->kernel;
  VkDeviceAddress values = gpu->partials.address;
  for (Level level = first_level(pass); level.each > 1; level = next_level(level)) {
    Call *call = new_call(submission, 2);
    call->to[0] = (int32_t)level.each;
    call->items[0] = (int32_t)pieces(level.each, GEN_LANES);
    call->items[1] = (int32_t)level.trees;
    call->items[2] = 1;
    call->address[0] = values;
    values += (size_t)(level.each * level.trees) * VALUE_BYTES;
    call->address[1] = next_level(level).each > 1 ? values : value_address(gpu, pass->first_result);
    device_barrier(&gpu->device);
    dispatch(gpu, gpu->combiners[kernel->reduce], call);
  }
}

// gen/prelude/gpu_fourier.glsl says what the stages take.
static bool record_fourier(Submission *submission, const Pass *pass, Error *error) {
  Gpu *gpu = submission->gpu;
  GpuFourier *plan = fourier_prepare(&gpu->fouriers, &gpu->device, &gpu->pipelines, pass, error);
  if (!plan) return false;
  const Buffer *terms = &plan->terms[pass->transform.basis][pass->transform.inverse];
  Lines lines = fourier_lines(pass->layout, pass->transform.axis);
  for (int64_t first = 0; first < (int64_t)lines.count[0] * lines.count[1]; first += 2 * (int64_t)plan->pairs)
    for (int stage = 0; stage < 2; stage++) {
      const Buffer *slab = submission->batch->slabs.items[pass->first_slab + stage];
      Call *call = new_call(submission, STAGE_ADDRESSES);
      *call = (Call){.stride_y = lines.stride[0],
                     .stride_z = lines.stride[1],
                     .draw = (uint64_t)lines.step,
                     .to = {lines.count[0], lines.count[1]},
                     .items = {lines.length, plan->pairs, 1},
                     .outputs = stage};
      call->address[0] = slab->address + (uint64_t)pass_slab_offset(pass, stage);
      call->address[1] = plan->buffer.address;
      call->address[2] = terms->address + (stage ? terms->size / 2 : 0);
      call->address[3] = (uint64_t)first;
      dispatch(gpu, plan->stage, call);
      device_barrier(&gpu->device);
      if (stage || !plan->fft) continue;
      int code = vkfft_record(plan->fft, gpu->device.commands);
      if (code) return FAIL(error, "VkFFT could not record a transform (its error %d)", code);
      device_barrier(&gpu->device);
    }
  return true;
}

static bool needs_result(const Batch *batch, const Pass *pass, const bool *is_result) {
  for (int n = 0; n < pass->program->kernel->params.count; n++)
    if (is_result[batch->params.items[pass->first_param + n]]) return true;
  return false;
}

// gen/prelude/gpu.glsl says what a shader takes.
static void write_params(const Submission *submission, const Pass *pass, VkDeviceAddress *address) {
  const Batch *batch = submission->batch;
  const GenKernel *kernel = pass->program->kernel;
  if (!kernel->rounded_uniforms || needs_result(batch, pass, submission->is_result)) {
    for (int n = 0; n < kernel->params.count; n++)
      address[n] = value_address(submission->gpu, batch->params.items[pass->first_param + n]);
    return;
  }
  gen_evaluate_uniforms(kernel, batch->values.items, batch->params.items + pass->first_param, submission->uniforms);
  for (int n = 0; n < kernel->uniforms.count; n++) {
    float value = (float)submission->uniforms[n];
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (kernel->uniforms.items[n].rounded >= 0)
      address[kernel->params.count + kernel->uniforms.items[n].rounded] = bits;
  }
}

static void record_pass(Submission *submission, int number) {
  const Gpu *gpu = submission->gpu;
  const Batch *batch = submission->batch;
  const Pass *pass = &batch->passes.items[number];
  const GenKernel *kernel = pass->program->kernel;
  Call *call = new_call(submission, address_count(kernel));
  call->stride_y = pass->layout->stride[1];
  call->stride_z = pass->layout->stride[2];
  call->other_stride_y = pass->other->stride[1];
  call->other_stride_z = pass->other->stride[2];
  call->draw = pass->draw;
  call->faults = gpu->arguments.address + submission->fault_offsets[number];
  memcpy(call->from, pass->range.from, sizeof pass->range.from);
  memcpy(call->to, pass->range.to, sizeof pass->range.to);
  call->outputs = kernel->outputs.count;
  call->fault_words = fault_words(pass);
  for (int n = 0; n < 3; n++) call->items[n] = pass_extent(pass, n);

  VkDeviceAddress *address = call->address;
  for (int n = 0; n < pass_slab_count(pass); n++) {
    const Buffer *slab = batch->slabs.items[pass->first_slab + n];
    *address++ = slab ? slab->address + (uint64_t)pass_slab_offset(pass, n) : 0;
  }
  if (kernel->reduce != GEN_STORE) {
    call->items[0] = GEN_LANES * pass_segments(pass);
    for (int n = 0; n < kernel->outputs.count; n++)
      *address++ = gpu->partials.address + (size_t)(n * lane_count(pass)) * VALUE_BYTES;
  }
  write_params(submission, pass, address);
  dispatch(gpu, pass->program->code, call);
  if (kernel->reduce != GEN_STORE) record_tree(submission, pass);
}

static int by_wave(const void *first, const void *second, void *waves) {
  int a = *(const int *)first, b = *(const int *)second, difference = ((int *)waves)[a] - ((int *)waves)[b];
  return difference ? difference : a - b;
}

static bool record_waves(Submission *submission, Error *error) {
  int count = submission->batch->passes.count;
  int *waves = calloc(2 * (size_t)count + 1, sizeof *waves);
  bool ok = (waves && waves_assign(submission->batch, waves)) || OUT_OF_MEMORY(error);
  if (ok) {
    int *order = waves + count;
    for (int p = 0; p < count; p++) order[p] = p;
    qsort_r(order, (size_t)count, sizeof *order, by_wave, waves);
    for (int p = 0; ok && p < count; p++) {
      const Pass *pass = &submission->batch->passes.items[order[p]];
      if (!p || waves[order[p]] != waves[order[p - 1]]) device_barrier(&submission->gpu->device);
      if (pass->transform.basis) ok = record_fourier(submission, pass, error);
      else record_pass(submission, order[p]);
    }
  }
  free(waves);
  return ok;
}

static void read_results(const Gpu *gpu, const Batch *batch, const bool *is_result) {
  for (int n = 0; n < batch->values.count; n++) {
    if (!is_result[n]) continue;
    float pair[2];
    double *value = &batch->values.items[n];
    memcpy(gpu->device.adapter->has_f64 ? (void *)value : (void *)pair, gpu->staging.mapped + (size_t)n * VALUE_BYTES,
           VALUE_BYTES);
    if (!gpu->device.adapter->has_f64) *value = (double)pair[0] + (double)pair[1];
  }
}

static uint32_t fault_word(const Submission *submission, int pass, int n) {
  uint32_t word;
  memcpy(&word, submission->gpu->staging.mapped + submission->fault_offsets[pass] + (size_t)n * sizeof word,
         sizeof word);
  return word;
}

// Looks in the words of one limit or, for limit 0, in those of the values that were not finite.
static bool find_fault(const Submission *submission, int number, int limit, Fault *fault) {
  const Pass *pass = &submission->batch->passes.items[number];
  int words = fault_words(pass), first = limit * (words + 1), n = 0;
  while (n < words && fault_word(submission, number, first + n) == UINT32_MAX) n++;
  if (n == words) return false;
  int64_t place = (int64_t)n << FAULT_BITS | fault_word(submission, number, first + n);
  *fault = (Fault){.pass = number, .limit = limit};
  if (limit) {
    uint32_t word = fault_word(submission, number, first - 1), bits = word >> 31 ? word : INT32_MAX - word;
    float value;
    memcpy(&value, &bits, sizeof value);
    fault->value = (double)value;
  } else {
    fault->output = (int)(place % pass->program->kernel->outputs.count);
    place /= pass->program->kernel->outputs.count;
  }
  for (int axis = 0; axis < 3; axis++) {
    int size = pass->range.to[axis] - pass->range.from[axis];
    fault->cell[axis] = pass->range.from[axis] + (int)(place % size);
    place /= size;
  }
  return true;
}

static void read_fault(const Submission *submission, Fault *fault) {
  for (int p = 0; p < submission->batch->passes.count; p++) {
    for (int limit = 1; limit <= submission->batch->passes.items[p].program->kernel->limits.count; limit++)
      if (find_fault(submission, p, limit, fault)) return;
    if (find_fault(submission, p, 0, fault)) return;
  }
}

static bool submit(Submission *submission, Error *error) {
  Gpu *gpu = submission->gpu;
  Device *device = &gpu->device;
  if (!measure(submission, error) || !buffer_reserve(device, &gpu->staging, BUFFER_ON_HOST, submission->bytes, error) ||
      !buffer_reserve(device, &gpu->arguments, BUFFER_ON_DEVICE, submission->bytes, error) ||
      !buffer_reserve(device, &gpu->partials, BUFFER_ON_DEVICE, submission->partial_bytes, error) ||
      !device_begin(device, error))
    return false;
  size_t first_fault = submission->fault_offsets[0],
         returned = submission->fault_offsets[submission->batch->passes.count];
  if (first_fault) memcpy(gpu->staging.mapped, submission->batch->values.items, first_fault);
  memset(gpu->staging.mapped + first_fault, 0xff, returned - first_fault);
  device_copy(device, &gpu->staging, 0, &gpu->arguments, 0, submission->bytes);
  if (!record_waves(submission, error)) return false;
  device_barrier(device);
  device_copy(device, &gpu->arguments, 0, &gpu->staging, 0, returned);
  return device_submit(device, error);
}

// The passes from `first` on that can go in one submission. A device with no f64 cannot work out the uniforms that
// depend on a reduction, so the host must see its result first.
static Batch next_part(const Gpu *gpu, const Batch *batch, int first, bool *is_result) {
  Batch part = *batch;
  part.passes.items += first;
  memset(is_result, 0, (size_t)batch->values.count);
  for (part.passes.count = 0; first + part.passes.count < batch->passes.count; part.passes.count++) {
    const Pass *pass = &part.passes.items[part.passes.count];
    const GenKernel *kernel = pass->program->kernel;
    if (!gpu->device.adapter->has_f64 && needs_result(batch, pass, is_result)) break;
    if (kernel->reduce != GEN_STORE)
      memset(is_result + pass->first_result, true, (size_t)(pass_groups(pass) * kernel->outputs.count));
  }
  return part;
}

bool submit_batch(Gpu *gpu, Batch *batch, Fault *fault, Error *error) {
  int most_uniforms = 0;
  for (int p = 0; p < batch->passes.count; p++)
    most_uniforms = greater(most_uniforms, batch->passes.items[p].program->kernel->uniforms.count);
  Batch part = {0};
  Submission submission = {.gpu = gpu,
                           .batch = &part,
                           .is_result = calloc((size_t)batch->values.count + 1, sizeof(bool)),
                           .uniforms = calloc((size_t)most_uniforms + 1, sizeof(double)),
                           .fault_offsets = calloc((size_t)batch->passes.count + 1, sizeof(size_t))};
  bool ok = (submission.is_result && submission.uniforms && submission.fault_offsets) || OUT_OF_MEMORY(error);
  for (int first = 0; ok && fault->pass < 0 && first < batch->passes.count; first += part.passes.count) {
    part = next_part(gpu, batch, first, submission.is_result);
    ok = submit(&submission, error);
    if (!ok) break;
    read_results(gpu, &part, submission.is_result);
    read_fault(&submission, fault);
    if (fault->pass >= 0) fault->pass += first;
  }
  free(submission.is_result);
  free(submission.uniforms);
  free(submission.fault_offsets);
  return ok;
}
