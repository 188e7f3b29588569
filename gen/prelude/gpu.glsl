// What every compute shader starts with. Memory is reached by address, so no binding limits its size.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(local_size_x = NEAP_GROUP) in;

layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Call {
  int64_t stride_y, stride_z, other_stride_y, other_stride_z;
  uint64_t draw;
  uint64_t faults;    // The address of this pass's fault words.
  int from[3], to[3]; // The cells to compute; `to` is excluded. Mesa 22 misreads vectors here.
  int items[3];       // Work items along each axis.
  int group_shift;    // A group spans 2^shift items in x, and the rest in y.
  int outputs, fault_words;
  int entries; // In the list of a listed kernel.
  // Of cell (0, 0, 0) in each input, then in each output; then of each parameter. In all but the default form, the bits
  // of each value that the cells would have computed from the parameters come after those.
  uint64_t address[];
};

layout(push_constant) uniform Push {
  Call call;
  uint64_t tail;     // Where `call.address` is, which the default form does not need.
  ivec4 first_group; // A dispatch too large for the device comes in several parts.
};

// As GenForm in gen/emit.h.
const int COMPUTES_UNIFORMS = 0, READS_UNIFORMS = 1, WRITES_UNIFORMS = 2;
layout(constant_id = 0) const int FORM = COMPUTES_UNIFORMS;

layout(buffer_reference, std430, buffer_reference_align = 8) buffer Long { uint64_t value; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, std430, buffer_reference_align = 4) buffer F32 { float value; };
#define f32_at(base, index) F32((base) + uint64_t(int64_t(index) * 4)).value

// Reductions are `wide`: a double or, on a device with none, the sum of two floats.
#if NEAP_HAS_F64
layout(buffer_reference, std430, buffer_reference_align = 8) buffer F64 { double value; };
#define f64_at(base, index) F64((base) + uint64_t(int64_t(index) * 8)).value
#define wide double
#define wide_at f64_at
#define to_wide(x) double(x)

struct Pair {
  double high, low;
};
#define make_pair Pair
#define f64 precise double
#define bits_of doubleBitsToUint64
#define from_bits uint64BitsToDouble
#define abs_f64 abs
#define floor_f64 floor
#define sqrt_f64 sqrt
#define UNIFORM_INF double(REAL_INF)
#define UNIFORM_NAN double(REAL_NAN)
#define uniform_exp neap_exp
#define uniform_log neap_log
#define uniform_sin neap_sin
#define uniform_cos neap_cos
#define uniform_tan neap_tan
#define uniform_sinh neap_sinh
#define uniform_cosh neap_cosh
#define uniform_tanh neap_tanh
#define uniform_mod neap_mod
#define uniform_pow neap_pow
#define uniform_atan neap_atan
#else
layout(buffer_reference, std430, buffer_reference_align = 8) buffer TwoFloats { vec2 value; };
#define wide vec2
#define wide_at(base, index) TwoFloats((base) + uint64_t(int64_t(index) * 8)).value
#define to_wide(x) vec2(x, 0)
#endif

#if NEAP_REAL_BITS == 64
#define real double
#define real_at f64_at
#define real_bits doubleBitsToUint64
#define real_from_bits uint64BitsToDouble
#else
#define real float
#define real_at f32_at
#define real_bits(x) uint64_t(floatBitsToUint(x))
#define real_from_bits(bits) uintBitsToFloat(uint(bits))
#endif

#define scalar real
#define FUNCTION
#define TABLE const
#define REAL_INF real(uintBitsToFloat(0x7f800000u))
#define REAL_NAN real(uintBitsToFloat(0x7fc00000u))
#define to_real real
#define to_condition(x) ((x) != 0)
#define prepared(n) (FORM == READS_UNIFORMS ? real_from_bits(call.address[n]) : real(0))
#define prepare(n, x) if (gl_LocalInvocationIndex == 0) Long(tail + 8 * (n)).value = real_bits(x)
#define to_int int
#define to_index int
#define to_u64 uint64_t
#define is_nan isnan
#define real_fma fma
#define real_abs abs
#define real_sqrt sqrt
#define real_floor floor
#define real_random neap_random
#define index_along_x real
#define to_float float
#define uint32_t uint
#define float_bits floatBitsToUint
#define from_float_bits uintBitsToFloat
#define condition bool
#define is_less(a, b) ((a) < (b))
#define is_at_most(a, b) ((a) <= (b))
#define is_equal(a, b) ((a) == (b))
#define is_ever(chosen) (chosen)
#define negation(a) (!(a))
#define both(a, b) ((a) && (b))
#define either(a, b) ((a) || (b))
#define where(chosen, a, b) ((chosen) ? (a) : (b))
#define real_exp(x) real(neap_exp(x))
#define real_log(x) real(neap_log(x))
#define real_sin(x) real(neap_sin(x))
#define real_cos(x) real(neap_cos(x))
#define real_tan(x) real(neap_tan(x))
#define real_sinh(x) real(neap_sinh(x))
#define real_cosh(x) real(neap_cosh(x))
#define real_tanh(x) real(neap_tanh(x))
#define real_mod(a, b) real(neap_mod(a, b))
#define real_pow(a, b) real(neap_pow(a, b))
#define real_atan(a, b) real(neap_atan(a, b))

// GLSL's own min and max may drop a NaN.
real real_min(real a, real b) { return isnan(a) ? a : a < b ? a : b; }
real real_max(real a, real b) { return isnan(a) ? a : a > b ? a : b; }

#define parity(sum) real((sum) & 1)
#define GATHER_AT(type, slab, at, corner) real(type##_at(slab, (at) + (corner)))

#define locate_ints(i, j, k, stride_y, stride_z) ((i) + (j) * (stride_y) + (k) * (stride_z))

// The graph keeps computed indices within the slab, unless they are NaN.
int64_t locate(real i, real j, real k, int64_t stride_y, int64_t stride_z) {
  return isnan(i + j + k) ? int64_t(0) : locate_ints(int(i), int(j), int(k), stride_y, stride_z);
}

#define triple(array) ivec3(array[0], array[1], array[2])

ivec3 group() { return first_group.xyz + ivec3(gl_WorkGroupID); }
#define hidden_zero int64_t(call.group_shift >> 16) // The compiler cannot know that it is.
int width() { return 1 << call.group_shift; }
int column() { return int(gl_LocalInvocationIndex) & (width() - 1); }

ivec3 work_item() {
  int shift = call.group_shift, row = int(gl_LocalInvocationIndex) >> shift;
  return ivec3((group().x << shift) + column(), group().y * (128 >> shift) + row, group().z);
}

int64_t cell_number(int i, int j, int k) {
  ivec3 size = triple(call.to) - triple(call.from), at = ivec3(i, j, k) - triple(call.from);
  return (int64_t(at.z) * size.y + at.y) * size.x + at.x;
}

// There is one word for every 2^31 numbers.
void keep_least(uint64_t words, int64_t number) {
  atomicMin(Word(words + uint64_t(number >> 31) * 4).value, uint(number) & 0x7fffffffu);
}

// A fault is numbered by cell and then by output.
void record_fault(int i, int j, int k, int which) {
  keep_least(call.faults, cell_number(i, j, k) * call.outputs + which);
}

// These look at the bits, which a driver cannot assume away.
bool is_finite(float x) { return (floatBitsToUint(x) & 0x7f800000u) != 0x7f800000u; }

bool store_f32(uint64_t slab, int64_t cell, real x) {
  f32_at(slab, cell) = float(x);
  return is_finite(float(x));
}

#if NEAP_HAS_F64
bool is_finite(double x) { return (unpackDouble2x32(x).y & 0x7ff00000u) != 0x7ff00000u; }

bool store_f64(uint64_t slab, int64_t cell, real x) {
  f64_at(slab, cell) = double(x);
  return is_finite(double(x));
}
#endif
