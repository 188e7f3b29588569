#include "src/cpu/compiler.h"

#include "gen/emit.h"
#include "src/base/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// No contraction and no fast-math: the bits must not depend on where a vector starts.
static char *const flags[] = {
    "-std=c11",
    "-march=native",
#ifdef __x86_64__
    "-mprefer-vector-width=512",
#endif
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-stack-protector",
    "-fPIC",
    "-shared",
    "-nostdlib",
    "-pipe",
    "-w",
};
enum { FLAG_COUNT = sizeof flags / sizeof *flags };

static bool describe_maker(Compiler *compiler, const char *version) {
  static const char *const processor_keys[] = {"model name", "flags", "Features", "CPU part"};
  size_t length;
  FILE *maker = open_memstream(&compiler->maker, &length);
  if (!maker) return false;
  fprintf(maker, "%s\n%s\n", compiler->command, version);
  for (int i = 0; i < FLAG_COUNT; i++) fprintf(maker, "%s\n", flags[i]);
  for (size_t i = 0; i < sizeof processor_keys / sizeof *processor_keys; i++) {
    char value[4096];
    machine_property("/proc/cpuinfo", processor_keys[i], value, sizeof value);
    fprintf(maker, "%s\n", value);
  }
  return fclose(maker) == 0;
}

bool compiler_open(Compiler *compiler, Error *error) {
  *compiler = (Compiler){.command = getenv("NEAP_CC")};
  // A named compiler may be set for another processor, without the fused multiply-add that the interpreter would use.
  compiler->compiles_all = compiler->command && *compiler->command;
  if (!compiler->compiles_all) compiler->command = "cc";
  cache_open(&compiler->cache);
  Process process;
  if (!process_start(&process, (char *[]){compiler->command, "--version", NULL}, NULL))
    return FAIL(error, "cannot run the C compiler '%s' (%s); install gcc, or name another in NEAP_CC",
                compiler->command, strerror(errno));
  process_finish(&process);
  bool ok = process.output && describe_maker(compiler, process.output);
  if (ok)
    snprintf(compiler->version, sizeof compiler->version, "%.*s", (int)strcspn(process.output, "\n"), process.output);
  free(process.output);
  return ok || OUT_OF_MEMORY(error);
}

static bool load(CpuCode *code, const char *path) {
  code->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *symbol = code->library ? dlsym(code->library, "neap_kernel") : NULL;
  memcpy(&code->function, &symbol, sizeof symbol);
  if (!symbol) return false;
  free(code->text);
  code->text = NULL;
  return true;
}

static bool load_cached(Compiler *compiler, CpuCode *code) {
  size_t size;
  void *whole = cache_read(&compiler->cache, code->key, &size);
  bool loaded = whole && load(code, cache_path(&compiler->cache, code->key).text);
  free(whole);
  return loaded;
}

static bool start_job(Compiler *compiler, CompilerJob *job, Error *error) {
  const char *text = job->code->text;
  Path source;
  if (!cache_scratch(&compiler->cache, job->code->key, ".c", &source, error) ||
      !cache_scratch(&compiler->cache, job->code->key, ".so", &job->library, error) ||
      !disk_write(source.text, text, strlen(text), false, error))
    return false;
  char *arguments[5 + FLAG_COUNT + 1] = {compiler->command, "-O2", source.text, "-o", job->library.text};
  memcpy(arguments + 5, flags, sizeof flags);
  return process_start(&job->process, arguments, NULL) ||
         FAIL(error, "cannot run the C compiler '%s': %s", compiler->command, strerror(errno));
}

static bool finish_job(Compiler *compiler, CompilerJob *job, Error *error) {
  process_finish(&job->process);
  size_t size;
  char *library = job->process.status == 0 ? disk_read(job->library.text, &size) : NULL;
  bool ok = library ||
            FAIL(error, "the C compiler '%s' failed on kernel '%s' with status %d:\n%s", compiler->command,
                 job->code->kernel->name.text, job->process.status, job->process.output ? job->process.output : "");
  if (ok && !(cache_write(&compiler->cache, job->code->key, library, size) && load_cached(compiler, job->code)))
    ok = load(job->code, job->library.text) ||
         FAIL(error, "cannot load kernel '%s': %s", job->code->kernel->name.text, dlerror());
  free(library);
  free(job->process.output);
  return ok;
}

bool compiler_find(Compiler *compiler, Program *program, Error *error) {
  char *text = gen_emit_c(program->kernel);
  if (!text) return OUT_OF_MEMORY(error);
  CacheKey key = cache_key(compiler->maker, text);
  for (int i = 0; i < compiler->codes.count; i++) {
    if (memcmp(&compiler->codes.items[i]->key, &key, sizeof key) != 0) continue;
    program->code = compiler->codes.items[i];
    return free(text), true;
  }
  CpuCode *code = LIST_NEW(compiler->codes, 1);
  if (!code) return free(text), OUT_OF_MEMORY(error);
  *code = (CpuCode){.kernel = program->kernel, .key = key, .text = text};
  program->code = code;
  load_cached(compiler, code);
  return true;
}

// The most urgent and then the longest first, so that the cores finish together.
static bool comes_before(const CpuCode *a, const CpuCode *b) {
  return a->urgency != b->urgency ? a->urgency > b->urgency : a->kernel->walk.order.count > b->kernel->walk.order.count;
}

static CpuCode *next_wanted(Compiler *compiler) {
  for (;;) {
    CpuCode *first = NULL;
    for (int i = 0; i < compiler->codes.count; i++) {
      CpuCode *code = compiler->codes.items[i];
      if (code->urgency && !code->function && !code->is_compiling && (!first || comes_before(code, first)))
        first = code;
    }
    if (!first || !load_cached(compiler, first)) return first; // Another run may have compiled it by now.
  }
}

static bool start_wanted(Compiler *compiler, Error *error) {
  for (CpuCode *code; (code = next_wanted(compiler));) {
    // More jobs than cores for what the run waits on, so that one long job does not hold up the short ones behind it.
    int cores = machine_cores("");
    if (compiler->jobs.count >= (code->urgency == NEEDED ? 2 * cores + 2 : cores)) break;
    if (!LIST_ADD(compiler->jobs, (CompilerJob){.code = code})) return OUT_OF_MEMORY(error);
    code->is_compiling = start_job(compiler, &compiler->jobs.items[compiler->jobs.count - 1], error);
    if (!code->is_compiling) return compiler->jobs.count--, false;
  }
  return true;
}

static bool take_job(Compiler *compiler, int n, Error *error) {
  CompilerJob job = compiler->jobs.items[n];
  memmove(compiler->jobs.items + n, compiler->jobs.items + n + 1, (size_t)(--compiler->jobs.count - n) * sizeof job);
  job.code->is_compiling = false;
  job.code->urgency = NOT_WANTED;
  return finish_job(compiler, &job, error);
}

// A job that the run waits on, or whose place such a one must take; or -1.
static int awaited_job(const Compiler *compiler) {
  for (int n = 0; n < compiler->jobs.count; n++)
    if (compiler->jobs.items[n].code->urgency == NEEDED) return n;
  for (int i = 0; i < compiler->codes.count; i++)
    if (compiler->codes.items[i]->urgency == NEEDED && !compiler->codes.items[i]->function) return 0;
  return -1;
}

bool compiler_advance(Compiler *compiler, Error *error) {
  for (int awaited = -1;;) {
    for (int n = compiler->jobs.count - 1; n >= 0; n--)
      if ((n == awaited || process_has_spoken(&compiler->jobs.items[n].process)) && !take_job(compiler, n, error))
        return false;
    if (!start_wanted(compiler, error)) return false;
    awaited = awaited_job(compiler);
    if (awaited < 0) break;
  }
  // Now, so that a run that is killed later leaves nothing behind.
  if (!compiler->jobs.count) cache_clear_scratch(&compiler->cache);
  return true;
}

void compiler_close(Compiler *compiler) {
  Error unheard; // What is still compiling serves the next run.
  while (compiler->jobs.count) take_job(compiler, 0, &unheard);
  cache_clear_scratch(&compiler->cache);
  for (int i = 0; i < compiler->codes.count; i++) {
    CpuCode *code = compiler->codes.items[i];
    if (code->library) dlclose(code->library);
    tape_free(&code->tape);
    free(code->text);
  }
  LIST_FREE_ALL(compiler->codes);
  free(compiler->jobs.items);
  free(compiler->maker);
}
