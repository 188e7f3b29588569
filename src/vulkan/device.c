#include "src/vulkan/device.h"

bool device_open(Device *device, BackendOptions options, Error *error) {
  *device = (Device){.stress = options.stress};
  if (!instance_open(&device->instance, error)) return false;
  const Adapter *adapter = device->adapter = instance_choose(&device->instance, options.device, options.place, error);
  if (!adapter) return false;
  vkGetPhysicalDeviceMemoryProperties(adapter->handle, &device->memory);

  VkPhysicalDeviceVulkan11Features older = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .storageBuffer16BitAccess = VK_TRUE};
  VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &(VkPhysicalDeviceVulkan12Features){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                   .pNext = &older,
                                                   .storageBuffer8BitAccess = VK_TRUE,
                                                   .bufferDeviceAddress = VK_TRUE},
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                      .queueFamilyIndex = adapter->queue_family,
                                                      .queueCount = 1,
                                                      .pQueuePriorities = &(float){1}},
      .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.shaderInt64 = VK_TRUE, .shaderFloat64 = adapter->has_f64}};
  if (!vulkan_ok(vkCreateDevice(adapter->handle, &info, NULL, &device->handle), "open the device", error)) return false;
  vkGetDeviceQueue(device->handle, adapter->queue_family, 0, &device->queue);

  VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                  .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                  .queueFamilyIndex = adapter->queue_family};
  if (!vulkan_ok(vkCreateCommandPool(device->handle, &pool, NULL, &device->pool), "make a command pool", error))
    return false;
  VkCommandBufferAllocateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = device->pool, .commandBufferCount = 2};
  VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  return vulkan_ok(vkAllocateCommandBuffers(device->handle, &commands, device->commands), "make a command buffer",
                   error) &&
         vulkan_ok(vkCreateFence(device->handle, &fence, NULL, &device->done[0]), "make a fence", error) &&
         vulkan_ok(vkCreateFence(device->handle, &fence, NULL, &device->done[1]), "make a fence", error);
}

void device_close(Device *device) {
  if (device->handle) {
    for (int n = 0; n < 2; n++) vkDestroyFence(device->handle, device->done[n], NULL);
    vkDestroyCommandPool(device->handle, device->pool, NULL);
    vkDestroyDevice(device->handle, NULL);
  }
  instance_close(&device->instance);
}

// Vulkan lists memory types from the plainest and fastest, so the first that fits is the best. -1 if none does.
static int memory_type(const Device *device, uint32_t allowed, VkMemoryPropertyFlags wanted) {
  for (uint32_t type = 0; type < device->memory.memoryTypeCount; type++)
    if (allowed >> type & 1 && (device->memory.memoryTypes[type].propertyFlags & wanted) == wanted) return (int)type;
  return -1;
}

VkDeviceSize device_memory_size(const Device *device) {
  int type = memory_type(device, UINT32_MAX, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  return type < 0 ? 0 : device->memory.memoryHeaps[device->memory.memoryTypes[type].heapIndex].size;
}

static void barrier(Device *device, VkPipelineStageFlags later, VkAccessFlags access) {
  VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                            .dstAccessMask = access};
  device->counts.barriers++;
  vkCmdPipelineBarrier(device_commands(device), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                       later, 0, 1, &memory, 0, NULL, 0, NULL);
}

void device_barrier(Device *device) {
  barrier(device, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT |
              VK_ACCESS_TRANSFER_WRITE_BIT);
}

bool device_begin(Device *device, Error *error) {
  VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                   .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  return vulkan_ok(vkBeginCommandBuffer(device_commands(device), &info), "record commands", error);
}

static bool submit(Device *device, Error *error) {
  int n = device->recording;
  VkSubmitInfo info = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &device->commands[n]};
  return device->is_sent[n] = vulkan_ok(vkEndCommandBuffer(device->commands[n]), "record commands", error) &&
                              vulkan_ok(vkQueueSubmit(device->queue, 1, &info, device->done[n]), "submit work", error);
}

// For those of `count` command buffers, from `first`, that have been sent.
static bool wait_for(Device *device, int first, int count, Error *error) {
  VkFence fences[2];
  uint32_t sent = 0;
  for (int n = first; n < first + count; device->is_sent[n++] = false)
    if (device->is_sent[n]) fences[sent++] = device->done[n];
  if (!sent) return true;
  device->counts.waits++;
  return vulkan_ok(vkWaitForFences(device->handle, sent, fences, VK_TRUE, UINT64_MAX), "finish its work", error) &&
         vulkan_ok(vkResetFences(device->handle, sent, fences), "reset a fence", error);
}

bool device_send(Device *device, Error *error) {
  if (!submit(device, error)) return false;
  device->recording ^= 1;
  return wait_for(device, device->recording, 1, error) && device_begin(device, error);
}

bool device_finish(Device *device, Error *error) {
  barrier(device, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  if (!submit(device, error) || !wait_for(device, 0, 2, error)) return false;
  if (device->instance.complaint.status) *error = device->instance.complaint;
  return !device->instance.complaint.status;
}

void device_copy(const Device *device, const Buffer *from, VkDeviceSize from_offset, const Buffer *to,
                 VkDeviceSize to_offset, VkDeviceSize size) {
  vkCmdCopyBuffer(device_commands(device), from->handle, to->handle, 1, &(VkBufferCopy){from_offset, to_offset, size});
}

static bool give_memory(const Device *device, Buffer *buffer, BufferPlace place, Error *error) {
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
  VkMemoryPropertyFlags shared = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  int type = memory_type(device, needs.memoryTypeBits,
                         place == BUFFER_ON_DEVICE ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                                                   : shared | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  if (type < 0) type = memory_type(device, needs.memoryTypeBits, shared); // Vulkan promises one of these.

  VkMemoryAllocateFlagsInfo addressed = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                         .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               .pNext = place == BUFFER_ON_DEVICE ? &addressed : NULL,
                               .allocationSize = needs.size,
                               .memoryTypeIndex = (uint32_t)type};
  if (!vulkan_ok(vkAllocateMemory(device->handle, &info, NULL, &buffer->memory), "allocate a buffer", error) ||
      !vulkan_ok(vkBindBufferMemory(device->handle, buffer->handle, buffer->memory, 0), "bind a buffer", error))
    return false;
  if (place == BUFFER_ON_HOST)
    return vulkan_ok(vkMapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer->mapped),
                     "map a buffer", error);
  buffer->address = vkGetBufferDeviceAddress(
      device->handle,
      &(VkBufferDeviceAddressInfo){.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle});
  return true;
}

bool buffer_reserve(const Device *device, Buffer *buffer, BufferPlace place, VkDeviceSize size, Error *error) {
  if (buffer->size >= size) return true;
  buffer_free(device, buffer);
  VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = size,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (place == BUFFER_ON_DEVICE)
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  if (!vulkan_ok(vkCreateBuffer(device->handle, &info, NULL, &buffer->handle), "make a buffer", error) ||
      !give_memory(device, buffer, place, error)) {
    buffer_free(device, buffer);
    return false;
  }
  buffer->size = size;
  return true;
}

void buffer_free(const Device *device, Buffer *buffer) {
  if (buffer->handle) vkDestroyBuffer(device->handle, buffer->handle, NULL);
  if (buffer->memory) vkFreeMemory(device->handle, buffer->memory, NULL);
  *buffer = (Buffer){0};
}
