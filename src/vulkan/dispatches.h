// The dispatches of one batch, with their argument blocks. They are listed in any order, and recorded wave by wave.
#ifndef NEAP_VULKAN_DISPATCHES_H
#define NEAP_VULKAN_DISPATCHES_H

#include "src/vulkan/pipelines.h"
#include "src/vulkan/vkfft.h"

// As `Call` in gen/prelude/gpu.glsl.
typedef struct {
  int64_t stride_y, stride_z, other_stride_y, other_stride_z;
  uint64_t draw;
  VkDeviceAddress faults;
  int32_t from[3], to[3], items[3], group_shift, outputs, fault_words, entries;
  VkDeviceAddress address[];
} Call;

enum { GROUP_ITEMS = 128 };

typedef struct {
  const Pipeline *pipeline;
  Vkfft *fft; // In place of a pipeline.
  int wave;
  int items[3];
  int tile[2];  // The items that a group takes along x and y, if the shader fixes that.
  int64_t work; // Of an item, in f32 additions.
  int call;     // Set by dispatches_add.
} Dispatch;

typedef struct {
  _Alignas(16) char bytes[16];
} CallPiece;

typedef struct {
  LIST(Dispatch) list;
  LIST(CallPiece) calls;
} Dispatches;

static inline int pieces(int64_t count, int64_t size) { return (int)((count + size - 1) / size); }

// The items along x in a group. It is as wide as they allow, so that a thin range does not leave most of it idle.
int dispatches_group_width(int items);
// Gives the new dispatch's argument block, which holds its items and is otherwise zero, until the next is added.
// NULL when memory runs out.
Call *dispatches_add(Dispatches *dispatches, Dispatch dispatch, size_t tail_bytes);
// Adds a dispatch of one item, with the last one's argument block.
bool dispatches_add_single(Dispatches *dispatches, const Pipeline *pipeline, int wave);

// Records them all, and sends them to the device a bounded amount of work at a time. The blocks are at `calls`.
bool dispatches_record(Dispatches *dispatches, Device *device, VkPipelineLayout layout, VkDeviceAddress calls,
                       Error *error);
void dispatches_free(Dispatches *dispatches);

#endif
