#include "src/cpu/cpu.h"

#include "src/base/cgroup.h"
#include "src/base/machine.h"
#include "src/cpu/effort.h"
#include "src/cpu/execute.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, HUGE_PAGE = 2 << 20 };

typedef struct {
  Backend backend;
  Compiler compiler;
  Executor executor;
  unsigned slabs_made;
} Cpu;

// Stands just before a slab's first byte.
typedef struct {
  void *start;
  size_t length;
} Mapping;

static void *allocate(Backend *backend, uint64_t bytes, Error *error) {
  // Slabs that start at the same place in a page would compete for the same cache sets.
  size_t stagger = (size_t)LINE * (1 + ((Cpu *)backend)->slabs_made++ * 69 % 2048);
  size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : LINE;
  Mapping mapping = {.length = alignment + stagger + bytes};
  mapping.start = mmap(NULL, mapping.length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping.start == MAP_FAILED) {
    error_set(error, ERROR_FAILED, "cannot allocate %zu bytes of memory: %s", mapping.length, strerror(errno));
    return NULL;
  }
  char *aligned = (char *)mapping.start + -(uintptr_t)mapping.start % alignment;
  if (alignment == HUGE_PAGE) madvise(aligned, stagger + bytes, MADV_HUGEPAGE);
  memcpy(aligned + stagger - sizeof mapping, &mapping, sizeof mapping);
  return aligned + stagger;
}

static void release(Backend *backend, void *slab) {
  (void)backend;
  Mapping mapping;
  memcpy(&mapping, (char *)slab - sizeof mapping, sizeof mapping);
  munmap(mapping.start, mapping.length);
}

static bool upload(Backend *backend, void *slab, uint64_t offset, const void *source, size_t bytes, Error *error) {
  (void)backend, (void)error;
  memcpy((char *)slab + offset, source, bytes);
  return true;
}

static bool download(Backend *backend, void *slab, uint64_t offset, void *target, size_t bytes, Error *error) {
  (void)backend, (void)error;
  memcpy(target, (char *)slab + offset, bytes);
  return true;
}

static bool expect(Backend *backend, const Pass *pass, Error *error) {
  return effort_expect(&((Cpu *)backend)->compiler, pass, error);
}

static bool prepare(Backend *backend, const Batch *batch, Error *error) {
  return effort_prepare(&((Cpu *)backend)->compiler, batch, error);
}

static bool run(Backend *backend, Batch *batch, Fault *fault, Error *error) {
  return execute_batch(&((Cpu *)backend)->executor, batch, fault, error);
}

static void close_cpu(Backend *backend) {
  Cpu *cpu = (Cpu *)backend;
  compiler_close(&cpu->compiler);
  executor_free(&cpu->executor);
  free(cpu);
}

Backend *cpu_open(BackendOptions options, Error *error) {
  Cpu *cpu = calloc(1, sizeof *cpu);
  if (!cpu) return (void)OUT_OF_MEMORY(error), NULL;
  int ranks = 1 + options.neighbours;
  cpu->backend = (Backend){
      .threads = options.threads ? options.threads : machine_threads("", ranks),
      .has_f64 = true,
      .is_host_memory = true,
      .memory = machine_free_memory() / (uint64_t)ranks,
      .largest_slab = UINT64_MAX,
      .prepare = prepare,
      .expect = expect,
      .allocate = allocate,
      .release = release,
      .upload = upload,
      .download = download,
      .run = run,
      .close = close_cpu,
  };
  machine_property("/proc/cpuinfo", "model name", cpu->backend.device, sizeof cpu->backend.device);
  if (!cpu->backend.device[0]) snprintf(cpu->backend.device, sizeof cpu->backend.device, "the CPU");
  bool may_spin = cpu->backend.threads * ranks <= cgroup_cores(""); // Or it would use up a quota that the work needs.
  cpu->executor = (Executor){.limits = tiling_limits(cpu->backend.threads, options.stress),
                             .team = team_open(cpu->backend.threads, may_spin)};
  if (!compiler_open(&cpu->compiler, error) || !(cpu->executor.team || OUT_OF_MEMORY(error))) {
    close_cpu(&cpu->backend);
    return NULL;
  }
  cpu->compiler.compiles_all |= options.stress || options.compiles_all;
  return &cpu->backend;
}
