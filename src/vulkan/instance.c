#include "src/vulkan/instance.h"

#include "gen/emit_tile.h"

#include <stdlib.h>
#include <string.h>

bool vulkan_ok(VkResult result, const char *what, Error *error) {
  switch (result) {
  case VK_SUCCESS:
  case VK_INCOMPLETE: return true;
  case VK_ERROR_OUT_OF_HOST_MEMORY: return FAIL(error, "Vulkan could not %s: out of host memory", what);
  case VK_ERROR_OUT_OF_DEVICE_MEMORY: return FAIL(error, "Vulkan could not %s: out of device memory", what);
  case VK_ERROR_DEVICE_LOST: return FAIL(error, "Vulkan could not %s: the device was lost", what);
  case VK_ERROR_LAYER_NOT_PRESENT:
    return FAIL(error, "the Vulkan validation layer is missing; install vulkan-validationlayers");
  default: return FAIL(error, "Vulkan could not %s: VkResult %d", what, (int)result);
  }
}

static bool is_on(const char *variable) {
  const char *value = getenv(variable);
  return value && !strcmp(value, "1");
}

static VKAPI_ATTR VkBool32 VKAPI_CALL complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                               VkDebugUtilsMessageTypeFlagsEXT type,
                                               const VkDebugUtilsMessengerCallbackDataEXT *data, void *complaint) {
  (void)severity, (void)type;
  if (!((Error *)complaint)->status) error_set(complaint, ERROR_FAILED, "Vulkan validation: %s", data->pMessage);
  return VK_FALSE;
}

static bool find_compute_queue(Adapter *adapter) {
  VkQueueFamilyProperties families[16];
  uint32_t count = 16;
  vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
  for (adapter->queue_family = 0; adapter->queue_family < count; adapter->queue_family++)
    if (families[adapter->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) return true;
  return false;
}

static Adapter describe(VkPhysicalDevice handle) {
  Adapter adapter = {.handle = handle, .lacks = "Vulkan 1.2"};
  vkGetPhysicalDeviceProperties(handle, &adapter.properties);
  if (adapter.properties.apiVersion < VK_API_VERSION_1_2) return adapter;

  VkPhysicalDeviceVulkan12Properties newer = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties older = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                              .pNext = &newer};
  vkGetPhysicalDeviceProperties2(
      handle, &(VkPhysicalDeviceProperties2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &older});
  adapter.largest_allocation = older.maxMemoryAllocationSize;
  adapter.keeps_nan_f32 = newer.shaderSignedZeroInfNanPreserveFloat32;
  adapter.keeps_nan_f64 = newer.shaderSignedZeroInfNanPreserveFloat64;

  VkPhysicalDeviceVulkan12Features more = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features some = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                           .pNext = &more};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &some};
  vkGetPhysicalDeviceFeatures2(handle, &features);
  adapter.has_f64 = features.features.shaderFloat64 && !is_on("NEAP_VULKAN_NO_F64");
  adapter.lacks = !more.bufferDeviceAddress                                               ? "buffer device addresses"
                  : !features.features.shaderInt64                                        ? "64-bit integers"
                  : !some.storageBuffer16BitAccess || !more.storageBuffer8BitAccess       ? "8-bit and 16-bit storage"
                  : adapter.properties.limits.maxComputeWorkGroupSize[0] < GEN_TILE_GROUP ? "workgroups of 256"
                  : !find_compute_queue(&adapter)                                         ? "a compute queue"
                                                                                          : NULL;
  return adapter;
}

static bool no_driver(Error *error) {
  return FAIL(error,
              "no Vulkan driver was found; install your GPU's driver or mesa-vulkan-drivers, or use --backend cpu");
}

bool instance_open(Instance *instance, Error *error) {
  *instance = (Instance){0};
  if (volkInitialize() != VK_SUCCESS) return no_driver(error);

  bool validate = is_on("NEAP_VULKAN_VALIDATE");
  VkValidationFeaturesEXT checks = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                    .enabledValidationFeatureCount = 1,
                                    .pEnabledValidationFeatures = &(VkValidationFeatureEnableEXT){
                                        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT}};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pNext = validate ? &checks : NULL,
                               .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                                        .pApplicationName = "neap",
                                                                        .apiVersion = VK_API_VERSION_1_2},
                               .enabledLayerCount = validate ? 1 : 0,
                               .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
                               .enabledExtensionCount = validate ? 2 : 0,
                               .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                                                           VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME}};
  VkResult result = vkCreateInstance(&info, NULL, &instance->handle);
  if (result != VK_SUCCESS) instance->handle = VK_NULL_HANDLE;
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return no_driver(error);
  if (!vulkan_ok(result, "start", error)) return false;
  volkLoadInstance(instance->handle);

  VkDebugUtilsMessengerCreateInfoEXT listener = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                 .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                    VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                 .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                 .pfnUserCallback = complain,
                                                 .pUserData = &instance->complaint};
  if (validate && !vulkan_ok(vkCreateDebugUtilsMessengerEXT(instance->handle, &listener, NULL, &instance->messenger),
                             "validate", error))
    return false;

  VkPhysicalDevice handles[MOST_DEVICES];
  uint32_t count = MOST_DEVICES;
  if (vkEnumeratePhysicalDevices(instance->handle, &count, handles) < 0 || !count) return no_driver(error);
  for (uint32_t i = 0; i < count; i++) instance->adapters[instance->adapter_count++] = describe(handles[i]);
  return true;
}

void instance_close(Instance *instance) {
  if (instance->messenger) vkDestroyDebugUtilsMessengerEXT(instance->handle, instance->messenger, NULL);
  if (instance->handle) vkDestroyInstance(instance->handle, NULL);
}

static int rank(const Adapter *adapter) {
  VkPhysicalDeviceType type = adapter->properties.deviceType;
  if (adapter->lacks) return 0;
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 3 : type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : 2;
}

const char *adapter_kind(const Adapter *adapter) {
  static const char *const kinds[] = {"unusable", "software", "integrated GPU", "discrete GPU"};
  return kinds[rank(adapter)];
}

const Adapter *instance_choose(const Instance *instance, int wanted, int place, Error *error) {
  if (wanted >= instance->adapter_count) {
    error_set(error, ERROR_USAGE, "there is no Vulkan device %d; `neap info` lists those from 0 to %d", wanted,
              instance->adapter_count - 1);
    return NULL;
  }
  const Adapter *best = &instance->adapters[wanted < 0 ? 0 : wanted];
  for (int i = 1; wanted < 0 && i < instance->adapter_count; i++)
    if (rank(&instance->adapters[i]) > rank(best)) best = &instance->adapters[i];
  for (int kind = rank(best); wanted < 0 && place > 0; place -= rank(best) == kind)
    best = &instance->adapters[(best - instance->adapters + 1) % instance->adapter_count];
  if (!best->lacks) return best;
  error_set(error, ERROR_FAILED, "the Vulkan device %s lacks %s", best->properties.deviceName, best->lacks);
  return NULL;
}
