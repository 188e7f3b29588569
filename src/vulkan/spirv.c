#include "src/vulkan/spirv.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>
#include <stdlib.h>
#include <string.h>

#define QUOTED(x) #x
#define TEXT_OF(x) QUOTED(x)

// From the SPIR-V specification.
enum {
  HEADER_WORDS = 5,
  OP_ENTRY_POINT = 15,
  OP_EXECUTION_MODE = 16,
  OP_CAPABILITY = 17,
  CAPABILITY_KEEP_NAN = 4466,
  MODE_KEEP_NAN = 4461,
};

const char *spirv_maker(void) {
  return "glslang " TEXT_OF(GLSLANG_VERSION_MAJOR) "." TEXT_OF(GLSLANG_VERSION_MINOR) "." TEXT_OF(
      GLSLANG_VERSION_PATCH);
}

static bool generate(glslang_shader_t *shader, glslang_program_t *program, const glslang_input_t *input, Spirv *spirv,
                     Error *error) {
  if (!glslang_shader_preprocess(shader, input) || !glslang_shader_parse(shader, input))
    return FAIL(error, "glslang refused a generated shader:\n%s", glslang_shader_get_info_log(shader));
  glslang_program_add_shader(program, shader);
  if (!glslang_program_link(program, (int)input->messages))
    return FAIL(error, "glslang could not link a generated shader:\n%s", glslang_program_get_info_log(program));
  glslang_program_SPIRV_generate_with_options(program, GLSLANG_STAGE_COMPUTE,
                                              &(glslang_spv_options_t){.optimize_size = true, .validate = true});
  const char *messages = glslang_program_SPIRV_get_messages(program);
  if (messages && *messages) return FAIL(error, "SPIRV-Tools refused a generated shader:\n%s", messages);

  spirv->bytes = glslang_program_SPIRV_get_size(program) * sizeof(uint32_t);
  spirv->words = malloc(spirv->bytes);
  if (!spirv->words) return OUT_OF_MEMORY(error);
  glslang_program_SPIRV_get(program, spirv->words);
  return true;
}

bool spirv_compile(const char *glsl, Spirv *spirv, Error *error) {
  glslang_initialize_process(); // It counts its callers, and keeps its tables for the next shader.
  glslang_input_t input = {
      .language = GLSLANG_SOURCE_GLSL,
      .stage = GLSLANG_STAGE_COMPUTE,
      .client = GLSLANG_CLIENT_VULKAN,
      .client_version = GLSLANG_TARGET_VULKAN_1_2,
      .target_language = GLSLANG_TARGET_SPV,
      .target_language_version = GLSLANG_TARGET_SPV_1_5,
      .code = glsl,
      .default_version = 460,
      .default_profile = GLSLANG_NO_PROFILE,
      .messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT,
      .resource = glslang_default_resource(),
  };
  glslang_shader_t *shader = glslang_shader_create(&input);
  glslang_program_t *program = glslang_program_create();
  bool ok = generate(shader, program, &input, spirv, error);
  glslang_program_delete(program);
  glslang_shader_delete(shader);
  return ok;
}

static void insert(Spirv *spirv, size_t at, const uint32_t *words) {
  size_t bytes = (words[0] >> 16) * sizeof *words;
  memmove((char *)(spirv->words + at) + bytes, spirv->words + at, spirv->bytes - at * sizeof *words);
  memcpy(spirv->words + at, words, bytes);
  spirv->bytes += bytes;
}

bool spirv_keep_nan(Spirv *spirv, uint32_t width, Error *error) {
  uint32_t *words = realloc(spirv->words, spirv->bytes + 6 * sizeof *words);
  if (!words) return OUT_OF_MEMORY(error);
  spirv->words = words;
  size_t entry = HEADER_WORDS;
  while ((words[entry] & 0xffff) != OP_ENTRY_POINT) entry += words[entry] >> 16;
  insert(spirv, entry + (words[entry] >> 16),
         (uint32_t[]){4 << 16 | OP_EXECUTION_MODE, words[entry + 2], MODE_KEEP_NAN, width});
  insert(spirv, HEADER_WORDS, (uint32_t[]){2 << 16 | OP_CAPABILITY, CAPABILITY_KEEP_NAN});
  return true;
}
