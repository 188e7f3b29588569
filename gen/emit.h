// Kernels to text. The same kernel always gives the same text.
// Each function returns a string to free, or NULL when memory runs out.
#ifndef NEAP_GEN_EMIT_H
#define NEAP_GEN_EMIT_H

#include "gen/kernel.h"

// Defines `void neap_kernel(NeapCall *)`; see prelude/call.h.
char *gen_emit_c(const GenKernel *kernel);

// A compute shader; see prelude/gpu.glsl. `has_f64` says whether the device has doubles.
char *gen_emit_glsl(const GenKernel *kernel, bool has_f64);
// The shader that combines a reduction's partial results, GEN_LANES at a time.
char *gen_emit_glsl_combine(GenReduce reduce, bool has_f64);
// The shader that runs on either side of an FFT.
char *gen_emit_glsl_fourier(GenType real);

#endif
