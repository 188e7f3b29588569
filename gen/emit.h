// Kernels to text. The same kernel always gives the same text.
// A string that is returned must be freed, and is NULL when memory runs out.
#ifndef NEAP_GEN_EMIT_H
#define NEAP_GEN_EMIT_H

#include "gen/kernel.h"

// Defines `void neap_kernel(NeapCall *)`; see prelude/call.h.
char *gen_emit_c(const GenKernel *kernel);

// What a shader does about the values that are the same in every cell. Its specialisation constant 0 chooses.
typedef enum {
  GEN_COMPUTES_UNIFORMS, // Every invocation does, from the parameters. This is the default.
  GEN_READS_UNIFORMS,    // From the end of its argument block. A device with no f64 has only this form.
  GEN_WRITES_UNIFORMS,   // It puts them there, and does nothing else.
  GEN_FORM_COUNT
} GenForm;

// A compute shader, and what is needed to dispatch it; see prelude/gpu.glsl.
typedef struct {
  char *text;
  GenKernel kernel; // Its uniforms are listed in either precision. It owns only that list.
  int tile[2];      // The cells that a group takes along x and y, or 0 where the argument block says.
  int64_t work;     // For a cell, roughly, in f32 additions.
} GenShader;

// `has_f64` says whether the device has doubles. False when memory runs out; the shader must be freed either way.
bool gen_emit_glsl(const GenKernel *kernel, bool has_f64, GenShader *shader);
void gen_shader_free(GenShader *shader);

// The shader that combines a reduction's partial results.
char *gen_emit_glsl_combine(GenReduce reduce, bool has_f64);
// The shader that fills a slab's ghost cells, where its boundaries only copy, negate and add.
char *gen_emit_glsl_fill(GenType real);
// The shader that runs on either side of an FFT or, if `is_whole`, does the FFT too, on lines of up to GEN_SHORT_LINE.
enum { GEN_SHORT_LINE = 512 };
char *gen_emit_glsl_fourier(GenType real, bool is_whole);

#endif
