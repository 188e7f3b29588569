// Loads and stores, and the test of what is stored.
#if ON_X86_VECTORS
#define STREAM(place, value) __asm__ volatile("vmovntps %1, %0" : "=m"(place) : "v"(value))
#define finish_streaming() __asm__ volatile("sfence" ::: "memory")
#else
#define STREAM(place, value) ((place) = (value))
#define finish_streaming() ((void)0)
#endif

#if ON_AVX512
#define STORE_PART(instruction, place, value, count) \
  __asm__ volatile(instruction " %1, %0%{%2%}" : "+m"(place) : "v"(value), "Yk"((uint16_t)((1 << (count)) - 1)))
#else
#define STORE_PART(instruction, place, value, count) \
  for (int l = 0; l < (count); l++) (place)[l] = (value)[l]
#endif

// A processor's own prefetching follows only so many streams. In place there are half as many, and it does not pay to
// ask twice for each line.
FUNCTION void fetch_ahead(const void *address) {
  if (NEAP_MANY_STREAMS && (!NEAP_IN_PLACE || VECTOR_BYTES == 64)) __builtin_prefetch((const char *)address + 192);
}

#define FROM_f64(x) __builtin_convertvector(x, real)
#define FROM_f32(x) WIDENED("vcvtps2pd", x)

// Each store returns what it stored, and zero in the lanes that it did not.
#define LOAD_AND_STORE(type) \
  typedef type type##_vector VECTOR_OF(type) __attribute__((aligned(sizeof(type)))); \
  FUNCTION real load_##type(const type *from) { \
    fetch_ahead(from); \
    return FROM_##type(*(const type##_vector *)from); \
  } \
  FUNCTION real store_##type(type *to, real x) { \
    type##_vector narrow = *(type##_vector *)to = __builtin_convertvector(x, type##_vector); \
    return FROM_##type(narrow); \
  }

#define SPECIAL_STORES(type, masked_move) \
  FUNCTION real stream_##type(type *to, real x) { \
    type##_vector narrow = __builtin_convertvector(x, type##_vector); \
    STREAM(*(type##_vector *)to, narrow); \
    return __builtin_convertvector(narrow, real); \
  } \
  FUNCTION real store_part_##type(type *to, real x, int count) { \
    type##_vector narrow = __builtin_convertvector(x, type##_vector); \
    STORE_PART(masked_move, *(type##_vector *)to, narrow, count); \
    return where(is_less(index_along_x(0), to_real(count)), __builtin_convertvector(narrow, real), to_real(0)); \
  }

LOAD_AND_STORE(f64)
LOAD_AND_STORE(f32)
SPECIAL_STORES(f32, "vmovups")
#if NEAP_REAL_BITS == 64
SPECIAL_STORES(f64, "vmovupd")
#endif

// A running total of all that is stored, which stays non-finite once anything is. Its own overflow costs only a search.
FUNCTION real watch(real total, real a, real b) {
#if NEAP_REAL_BITS == 32
  return real_fma(a, b, total);
#elif ON_X86_VECTORS && defined __FMA__
  __asm__("vfmadd231pd %2, %1, %0" : "+v"(total) : "v"(a), "vm"(b));
  return total;
#else
  return total + (a + b);
#endif
}

FUNCTION condition unless_finite(real x) { return negation(is_equal(x - x, to_real(0))); }

FUNCTION bool any_lane(condition lanes) {
#if ON_AVX512
  return lanes & ((1 << LANES) - 1);
#elif ON_X86_VECTORS
  int set;
  __asm__("vmovmsk" PACKED " %1, %0" : "=r"(set) : "x"(lanes));
  return set;
#else
  scalar_bits set = 0;
  EACH_LANE set |= lanes[l];
  return set;
#endif
}

#define is_ever(chosen) __builtin_expect(any_lane(chosen), 0)

FUNCTION void keep_first_fault(volatile NeapCall *call, int i, int j, int k, int output) {
  volatile int *cell = call->fault_cell;
  if (call->fault_output >= 0 && (k != cell[2] ? k > cell[2] : j != cell[1] ? j > cell[1] : i >= cell[0])) return;
  cell[0] = i;
  cell[1] = j;
  cell[2] = k;
  call->fault_output = output;
}

__attribute__((cold, noinline)) static void record_fault(NeapCall *call, int i, int j, int k, int output) {
  keep_first_fault(call, i, j, k, output);
}

__attribute__((cold, noinline)) static void find_fault(NeapCall *call, int output, int size) {
  for (int k = call->from[2]; k < call->to[2]; k++)
    for (int j = call->from[1]; j < call->to[1]; j++)
      for (int i = call->from[0]; i < call->to[0]; i++) {
        const void *at = (const char *)call->outputs[output] + (i + j * call->stride[1] + k * call->stride[2]) * size;
        if (size == 8   ? __builtin_isfinite(*(const f64 *)at)
            : size == 4 ? __builtin_isfinite(*(const f32 *)at)
            : size == 2 ? (*(const uint16_t *)at & 0x7c00) != 0x7c00
                        : *(const uint8_t *)at != 255)
          continue;
        record_fault(call, i, j, k, output);
        return;
      }
}
