#include "src/vulkan/pipelines.h"

#include "src/vulkan/spirv.h"

#include <stdlib.h>
#include <string.h>

bool pipelines_open(Pipelines *pipelines, const Device *device, Error *error) {
  cache_open(&pipelines->cache);
  VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                     .pushConstantRangeCount = 1,
                                     .pPushConstantRanges =
                                         &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)}};
  return vulkan_ok(vkCreatePipelineLayout(device->handle, &info, NULL, &pipelines->layout), "make a pipeline layout",
                   error);
}

void pipelines_close(Pipelines *pipelines, const Device *device) {
  for (int i = 0; i < pipelines->built.count; i++)
    vkDestroyPipeline(device->handle, pipelines->built.items[i]->handle, NULL);
  LIST_FREE_ALL(pipelines->built);
  if (pipelines->layout) vkDestroyPipelineLayout(device->handle, pipelines->layout, NULL);
}

static bool spirv_for(Pipelines *pipelines, const Adapter *adapter, CacheKey key, const char *glsl, Spirv *spirv,
                      Error *error) {
  spirv->words = cache_read(&pipelines->cache, key, &spirv->bytes);
  if (!spirv->words) {
    if (!spirv_compile(glsl, spirv, error)) return false;
    cache_write(&pipelines->cache, key, spirv->words, spirv->bytes);
  }
  return (!adapter->keeps_nan_f32 || spirv_keep_nan(spirv, 32, error)) &&
         (!adapter->has_f64 || !adapter->keeps_nan_f64 || spirv_keep_nan(spirv, 64, error));
}

static bool create(const Pipelines *pipelines, const Device *device, Spirv spirv, Pipeline *pipeline, Error *error) {
  VkShaderModuleCreateInfo source = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = spirv.bytes, .pCode = spirv.words};
  VkSpecializationInfo form = {1, &(VkSpecializationMapEntry){.size = sizeof pipeline->form}, sizeof pipeline->form,
                               &pipeline->form};
  VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                .pName = "main",
                                                .pSpecializationInfo = &form},
                                      .layout = pipelines->layout};
  if (!vulkan_ok(vkCreateShaderModule(device->handle, &source, NULL, &info.stage.module), "load a shader", error))
    return false;
  bool ok = vulkan_ok(vkCreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &pipeline->handle),
                      "build a kernel", error);
  vkDestroyShaderModule(device->handle, info.stage.module, NULL);
  return ok;
}

static Pipeline *find_or_build(Pipelines *pipelines, const Device *device, const char *glsl, int form, Error *error) {
  CacheKey key = cache_key(spirv_maker(), glsl);
  for (int i = 0; i < pipelines->built.count; i++)
    if (pipelines->built.items[i]->form == form && !memcmp(&pipelines->built.items[i]->key, &key, sizeof key))
      return pipelines->built.items[i];
  Pipeline *pipeline = LIST_NEW(pipelines->built, 1);
  if (!pipeline) return (void)OUT_OF_MEMORY(error), NULL;
  pipeline->form = form;
  Spirv spirv = {0};
  bool ok = spirv_for(pipelines, device->adapter, key, glsl, &spirv, error) &&
            create(pipelines, device, spirv, pipeline, error);
  free(spirv.words);
  if (ok) pipeline->key = key;
  return ok ? pipeline : NULL;
}

Pipeline *pipelines_build(Pipelines *pipelines, const Device *device, char *glsl, int form, Error *error) {
  if (!glsl) return (void)OUT_OF_MEMORY(error), NULL;
  Pipeline *pipeline = find_or_build(pipelines, device, glsl, form, error);
  free(glsl);
  return pipeline;
}
