// The Vulkan loader and the devices that it offers.
#ifndef NEAP_VULKAN_INSTANCE_H
#define NEAP_VULKAN_INSTANCE_H

#include "src/base/error.h"

#include <volk.h>

enum { MOST_DEVICES = 32 };

typedef struct {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkDeviceSize largest_allocation;
  const char *lacks; // What Neap needs and the device does not have, or NULL.
  bool has_f64, keeps_nan_f32, keeps_nan_f64;
  uint32_t queue_family;
} Adapter;

typedef struct {
  VkInstance handle;
  VkDebugUtilsMessengerEXT messenger;
  Error complaint; // The validation layer's first message.
  Adapter adapters[MOST_DEVICES];
  int adapter_count;
} Instance;

// NEAP_VULKAN_VALIDATE=1 turns on the validation layer, with its synchronisation checks.
// The instance must not move. Close it whether or not this succeeds.
bool instance_open(Instance *instance, Error *error);
void instance_close(Instance *instance);

// `wanted` is a device's number, or -1 for the best. Ranks take equally good ones in turn, by their `place`.
const Adapter *instance_choose(const Instance *instance, int wanted, int place, Error *error);
const char *adapter_kind(const Adapter *adapter);

// False, with a message that names `what`, unless the result is a success.
bool vulkan_ok(VkResult result, const char *what, Error *error);

#endif
