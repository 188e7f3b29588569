// Turns kernels into loaded machine code, through the cache and the system's C compiler.
#ifndef NEAP_CPU_COMPILER_H
#define NEAP_CPU_COMPILER_H

#include "gen/prelude/call.h"
#include "src/backend.h"
#include "src/cache/cache.h"

// What a program's `code` points to.
typedef struct {
  void (*function)(NeapCall *call);
  void *library;
  CacheKey key;
} CpuCode;

typedef struct {
  Cache cache;
  char *command; // NEAP_CC, or "cc".
  char version[256];
  char *maker; // All that decides the machine code, beside the text.
  LIST(CpuCode *) loaded;
} Compiler;

// Close it whether or not this succeeds.
bool compiler_open(Compiler *compiler, Error *error);
void compiler_close(Compiler *compiler);
bool compiler_build(Compiler *compiler, Program *const *programs, int count, Error *error);

#endif
