// The Vulkan back end. Fields stay in device memory, and the host waits once for a batch.
#ifndef NEAP_VULKAN_VULKAN_H
#define NEAP_VULKAN_VULKAN_H

#include "src/backend.h"

Backend *vulkan_open(BackendOptions options, Error *error);

#endif
