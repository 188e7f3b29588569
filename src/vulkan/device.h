// One device, with its queue, two command buffers, and buffers in its memory or the host's.
#ifndef NEAP_VULKAN_DEVICE_H
#define NEAP_VULKAN_DEVICE_H

#include "src/backend.h"
#include "src/vulkan/instance.h"

typedef struct {
  Instance instance;
  const Adapter *adapter;
  VkPhysicalDeviceMemoryProperties memory;
  VkDevice handle;
  VkQueue queue;
  VkCommandPool pool;
  VkCommandBuffer commands[2]; // One is recorded while the other runs.
  VkFence done[2];
  bool is_sent[2];
  int recording;
  bool stress;
  QueueCounts counts;
} Device;

typedef enum { BUFFER_ON_DEVICE, BUFFER_ON_HOST } BufferPlace;

typedef struct {
  VkBuffer handle;
  VkDeviceMemory memory;
  VkDeviceSize size;
  VkDeviceAddress address; // On the device.
  char *mapped;            // On the host.
} Buffer;

// The device must not move. Close it whether or not this succeeds.
bool device_open(Device *device, BackendOptions options, Error *error);
void device_close(Device *device);
VkDeviceSize device_memory_size(const Device *device);

// Commands recorded between these two see all earlier ones. The second waits for them, and then the host sees them too.
bool device_begin(Device *device, Error *error);
bool device_finish(Device *device, Error *error);
// Starts the device on what has been recorded, and goes on recording in the other buffer.
bool device_send(Device *device, Error *error);
static inline VkCommandBuffer device_commands(const Device *device) { return device->commands[device->recording]; }
// Makes every later dispatch and copy wait for, and see, every earlier one.
void device_barrier(Device *device);
void device_copy(const Device *device, const Buffer *from, VkDeviceSize from_offset, const Buffer *to,
                 VkDeviceSize to_offset, VkDeviceSize size);

// Makes a zeroed or smaller buffer hold `size` bytes. Its contents are lost.
bool buffer_reserve(const Device *device, Buffer *buffer, BufferPlace place, VkDeviceSize size, Error *error);
void buffer_free(const Device *device, Buffer *buffer);

#endif
