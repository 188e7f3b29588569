// The Vulkan back end. Fields stay in device memory, and a batch is one submission.
#ifndef NEAP_VULKAN_VULKAN_H
#define NEAP_VULKAN_VULKAN_H

#include "src/backend.h"

Backend *vulkan_open(BackendOptions options, Error *error);

#endif
