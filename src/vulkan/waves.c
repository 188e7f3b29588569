#include "src/vulkan/waves.h"

#include <string.h>

enum { MOST_TOUCHES = 96 };

// Boxes are found from addresses, in a frame that starts at a corner of the halo. So they show which bytes a pass
// touches, however its slabs are shifted. Two frames that differ say nothing of each other.
typedef struct {
  int64_t corner, row, plane; // In bytes. All are 0 for the whole of some memory.
  int element;
} Frame;

typedef struct {
  Frame frame;
  Box box;
  bool writes;
  int end; // The first wave after it.
} Touch;

typedef struct History {
  LIST(Touch) touches;
} History;

static int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

static Touch touch_of(const Pass *pass, int n) {
  const GenKernel *kernel = pass->program->kernel;
  const Layout *layout = pass->layout;
  Touch touch = {.writes = n >= kernel->inputs.count};
  if (pass_slab_layout(pass, n) != layout) return touch;
  const GenInput *input = touch.writes ? NULL : &kernel->inputs.items[n];
  if (!touch.writes && input->is_gathered) return touch;

  int size = gen_types[pass_slab_type(pass, n)].size, slowest = layout->dim - 1;
  int64_t corner = layout->origin, first = pass_slab_offset(pass, n) / size;
  for (int axis = 0; axis <= slowest; axis++) {
    int low = input ? input->low[axis] : 0, high = input ? input->high[axis] : 0;
    first += (pass->range.from[axis] + low) * layout->stride[axis];
    touch.box.to[axis] = pass->range.to[axis] - pass->range.from[axis] + high - low;
    if (axis < slowest)
      corner -= (layout->stride[axis + 1] / layout->stride[axis] - layout->cells[axis]) / 2 * layout->stride[axis];
  }
  first -= corner;
  for (int axis = slowest; axis >= 0; axis--) {
    touch.box.from[axis] = (int)floor_divide(first, layout->stride[axis]);
    touch.box.to[axis] += touch.box.from[axis];
    first -= touch.box.from[axis] * layout->stride[axis];
  }
  // A box that runs past the end of a row goes on in the next.
  for (int axis = 0; axis < slowest; axis++) {
    int length = (int)(layout->stride[axis + 1] / layout->stride[axis]);
    if (touch.box.to[axis] <= length) continue;
    touch.box.to[axis + 1] += (touch.box.to[axis] - 1) / length;
    touch.box.from[axis] = 0, touch.box.to[axis] = length;
  }
  if (slowest == 1) touch.box.to[2] = 1;
  touch.frame = (Frame){corner * size, layout->stride[1] * size, layout->stride[slowest] * size, size};
  return touch;
}

static bool same_frame(const Frame *a, const Frame *b) {
  return a->corner == b->corner && a->row == b->row && a->plane == b->plane && a->element == b->element;
}

static bool conflict(const Touch *a, const Touch *b) {
  return (a->writes || b->writes) &&
         (!a->frame.element || !same_frame(&a->frame, &b->frame) || boxes_meet(a->box, b->box));
}

static History *history_of(Waves *waves, const void *memory) {
  int index = gen_map_get(&waves->by_memory, (uintptr_t)memory);
  if (index >= 0) return &waves->histories.items[index];
  index = waves->histories.count;
  return LIST_ADD(waves->histories, (History){0}) && gen_map_add(&waves->by_memory, (uintptr_t)memory, index)
             ? &waves->histories.items[index]
             : NULL;
}

static bool wait_for(History *history, Touch touch, int *wave) {
  for (int n = 0; n < history->touches.count; n++) {
    const Touch *earlier = &history->touches.items[n];
    if (earlier->end > *wave && conflict(earlier, &touch)) *wave = earlier->end;
  }
  return true;
}

// Steps repeat their boxes, so a history stays short. One that does not becomes a write of everything.
static bool remember(History *history, Touch touch, int *end) {
  int last = touch.end = *end;
  for (int n = 0; n < history->touches.count; n++) {
    Touch *earlier = &history->touches.items[n];
    last = greater(last, earlier->end);
    if (earlier->writes != touch.writes || !same_frame(&earlier->frame, &touch.frame) ||
        memcmp(&earlier->box, &touch.box, sizeof touch.box) != 0)
      continue;
    earlier->end = greater(earlier->end, touch.end);
    return true;
  }
  if (history->touches.count == MOST_TOUCHES) history->touches.count = 0, touch = (Touch){.writes = true, .end = last};
  return LIST_ADD(history->touches, touch);
}

typedef bool Visit(History *history, Touch touch, int *wave);

static bool visit_memory(Waves *waves, Job job, Visit *visit, int *wave, int *scratch_wave) {
  for (const Pass *pass = job.passes; pass < job.passes + job.count; pass++)
    for (int n = 0; n < pass_slab_count(pass); n++) {
      const void *slab = waves->batch->slabs.items[pass->first_slab + n];
      History *history = slab ? history_of(waves, slab) : NULL;
      if (slab && !(history && visit(history, touch_of(pass, n), wave))) return false;
    }
  if (!job.scratch) return true;
  History *history = history_of(waves, job.scratch);
  return history && visit(history, (Touch){.writes = true}, scratch_wave);
}

int waves_for_params(const Waves *waves, const Pass *pass) {
  int wave = 0;
  for (int n = 0; waves->known && n < pass->program->kernel->params.count; n++)
    wave = greater(wave, waves->known[waves->batch->params.items[pass->first_param + n]]);
  return wave;
}

int waves_place(Waves *waves, Job job) {
  int wave = job.earliest;
  for (int n = 0; n < job.count; n++) wave = greater(wave, waves_for_params(waves, job.passes + n));
  if (!visit_memory(waves, job, wait_for, &wave, &wave)) return -1;
  int released = wave + job.length, end = released + job.trees;
  if (!visit_memory(waves, job, remember, &released, &end)) return -1;

  if (!pass_results(job.passes)) return wave;
  if (!waves->known && !(waves->known = calloc((size_t)waves->batch->values.count, sizeof *waves->known))) return -1;
  for (int64_t n = 0; n < pass_results(job.passes); n++) waves->known[job.passes->first_result + n] = end;
  return wave;
}

void waves_free(Waves *waves) {
  for (int n = 0; n < waves->histories.count; n++) free(waves->histories.items[n].touches.items);
  free(waves->histories.items);
  free(waves->known);
  gen_map_free(&waves->by_memory);
}
