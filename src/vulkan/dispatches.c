#include "src/vulkan/dispatches.h"

#include "gen/integers.h"

#include <stdlib.h>

// A driver resets the device if one submission takes some seconds. This much work takes a slow one a few tenths.
static const int64_t MOST_WORK = (int64_t)1 << 36, MOST_WORK_IN_STRESS = 1 << 19;
// So that the device starts on a long batch while the rest is recorded.
enum { MOST_DISPATCHES = 1024 };

int dispatches_group_width(int items) {
  int width = 1;
  while (width < GROUP_ITEMS && width < items) width *= 2;
  return width;
}

Call *dispatches_add(Dispatches *dispatches, Dispatch dispatch, size_t tail_bytes) {
  int width = dispatches_group_width(dispatch.items[0]);
  if (!dispatch.tile[0]) dispatch.tile[0] = width, dispatch.tile[1] = GROUP_ITEMS / width;
  dispatch.call = dispatches->calls.count;
  for (int n = pieces((int64_t)(sizeof(Call) + tail_bytes), sizeof(CallPiece)); n > 0; n--)
    if (!LIST_ADD(dispatches->calls, (CallPiece){0})) return NULL;
  if (!LIST_ADD(dispatches->list, dispatch)) return NULL;
  Call *call = (void *)&dispatches->calls.items[dispatch.call];
  for (int axis = 0; axis < 3; axis++) call->items[axis] = dispatch.items[axis];
  call->group_shift = __builtin_ctz((unsigned)width);
  return call;
}

bool dispatches_add_single(Dispatches *dispatches, const Pipeline *pipeline, int wave) {
  int call = dispatches->list.items[dispatches->list.count - 1].call;
  return LIST_ADD(dispatches->list,
                  (Dispatch){.pipeline = pipeline, .wave = wave, .items = {1, 1, 1}, .tile = {1, 1}, .call = call});
}

typedef struct {
  Device *device;
  VkPipelineLayout layout;
  VkDeviceAddress calls;
  int64_t most_work, work; // Of one submission.
  int dispatches;
  Error *error;
} Recorder;

// Counts a dispatch, after sending off what is recorded if there would be too much.
static bool make_room(Recorder *recorder, int64_t work) {
  if (recorder->dispatches == MOST_DISPATCHES || (recorder->work && recorder->work + work > recorder->most_work)) {
    if (!device_send(recorder->device, recorder->error)) return false;
    recorder->work = recorder->dispatches = 0;
  }
  recorder->work += work;
  recorder->dispatches++;
  recorder->device->counts.dispatches++;
  return true;
}

static bool record_transform(Recorder *recorder, const Dispatch *dispatch) {
  if (!make_room(recorder, dispatch->work * dispatch->items[0] * dispatch->items[1])) return false;
  int code = vkfft_record(dispatch->fft, device_commands(recorder->device));
  return !code || FAIL(recorder->error, "VkFFT could not record a transform (its error %d)", code);
}

// In several parts, if it is too large for the device or for one submission.
static bool record_groups(Recorder *recorder, const Dispatch *dispatch) {
  const uint32_t *limits = recorder->device->adapter->properties.limits.maxComputeWorkGroupCount;
  int64_t each = 1 + dispatch->work * dispatch->tile[0] * dispatch->tile[1], room = recorder->most_work / each;
  int groups[3], most[3];
  for (int axis = 0; axis < 3; axis++) {
    groups[axis] = pieces(dispatch->items[axis], axis < 2 ? dispatch->tile[axis] : 1);
    most[axis] = greater(1, lesser(groups[axis], (int)(room < limits[axis] ? room : limits[axis] & INT32_MAX)));
    room /= most[axis];
  }
  PushConstants push = {.call = recorder->calls + (size_t)dispatch->call * sizeof(CallPiece)};
  push.tail = push.call + sizeof(Call);
  for (int *first = push.first_group; first[2] < groups[2]; first[2] += most[2])
    for (first[1] = 0; first[1] < groups[1]; first[1] += most[1])
      for (first[0] = 0; first[0] < groups[0]; first[0] += most[0]) {
        uint32_t count[3];
        for (int axis = 0; axis < 3; axis++) count[axis] = (uint32_t)lesser(most[axis], groups[axis] - first[axis]);
        if (!make_room(recorder, each * count[0] * count[1] * count[2])) return false;
        VkCommandBuffer commands = device_commands(recorder->device);
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch->pipeline->handle);
        vkCmdPushConstants(commands, recorder->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push, &push);
        vkCmdDispatch(commands, count[0], count[1], count[2]);
      }
  return true;
}

// Under stress each wave runs backward, so that a missing barrier shows even on a device that works in order.
static int by_wave(const void *first, const void *second, void *device) {
  const Dispatch *a = first, *b = second;
  if (a->wave != b->wave) return a->wave - b->wave;
  return ((const Device *)device)->stress ? b->call - a->call : a->call - b->call;
}

bool dispatches_record(Dispatches *dispatches, Device *device, VkPipelineLayout layout, VkDeviceAddress calls,
                       Error *error) {
  Dispatch *list = dispatches->list.items;
  Recorder recorder = {device, layout, calls, device->stress ? MOST_WORK_IN_STRESS : MOST_WORK, .error = error};
  qsort_r(list, (size_t)dispatches->list.count, sizeof *list, by_wave, device);
  for (int n = 0; n < dispatches->list.count; n++) {
    if (!n || list[n].wave != list[n - 1].wave) device_barrier(device);
    if (!(list[n].fft ? record_transform : record_groups)(&recorder, &list[n])) return false;
  }
  return true;
}

void dispatches_free(Dispatches *dispatches) {
  free(dispatches->list.items);
  free(dispatches->calls.items);
}
