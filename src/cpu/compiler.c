#include "src/cpu/compiler.h"

#include "gen/emit.h"
#include "src/base/machine.h"
#include "src/base/process.h"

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

typedef struct {
  CpuCode *code;
  const char *name;
  Path library;
  Process process;
} Job;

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
  if (!compiler->command || !*compiler->command) compiler->command = "cc";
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

void compiler_close(Compiler *compiler) {
  for (int i = 0; i < compiler->loaded.count; i++) {
    if (compiler->loaded.items[i]->library) dlclose(compiler->loaded.items[i]->library);
    free(compiler->loaded.items[i]);
  }
  free(compiler->loaded.items);
  free(compiler->maker);
}

static bool load(CpuCode *code, const char *path) {
  code->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void *symbol = code->library ? dlsym(code->library, "neap_kernel") : NULL;
  memcpy(&code->function, &symbol, sizeof symbol);
  return symbol;
}

static bool load_cached(Compiler *compiler, CpuCode *code) {
  size_t size;
  void *whole = cache_read(&compiler->cache, code->key, &size);
  bool loaded = whole && load(code, cache_path(&compiler->cache, code->key).text);
  free(whole);
  return loaded;
}

static bool start_job(Compiler *compiler, Job *job, const char *text, Error *error) {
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

static bool finish_job(Compiler *compiler, Job *job, Error *error) {
  process_finish(&job->process);
  size_t size;
  char *library = job->process.status == 0 ? disk_read(job->library.text, &size) : NULL;
  bool ok = library || FAIL(error, "the C compiler '%s' failed on kernel '%s' with status %d:\n%s", compiler->command,
                            job->name, job->process.status, job->process.output ? job->process.output : "");
  if (ok && !(cache_write(&compiler->cache, job->code->key, library, size) && load_cached(compiler, job->code)))
    ok = load(job->code, job->library.text) || FAIL(error, "cannot load kernel '%s': %s", job->name, dlerror());
  free(library);
  free(job->process.output);
  return ok;
}

// Gives the program its code. Where that has yet to be built, starts the job and sets its `code`.
static bool begin(Compiler *compiler, Program *program, Job *job, Error *error) {
  char *text = gen_emit_c(program->kernel);
  if (!text) return OUT_OF_MEMORY(error);
  CacheKey key = cache_key(compiler->maker, text);
  for (int i = 0; !program->code && i < compiler->loaded.count; i++)
    if (!memcmp(&compiler->loaded.items[i]->key, &key, sizeof key)) program->code = compiler->loaded.items[i];

  bool ok = true;
  if (!program->code) {
    CpuCode *code = calloc(1, sizeof *code);
    if (code && LIST_ADD(compiler->loaded, code)) {
      code->key = key;
      program->code = code;
      if (!load_cached(compiler, code)) {
        *job = (Job){.code = code, .name = program->kernel->name.text};
        ok = start_job(compiler, job, text, error);
        if (!ok) job->code = NULL;
      }
    } else {
      free(code);
      ok = OUT_OF_MEMORY(error);
    }
  }
  free(text);
  return ok;
}

bool compiler_build(Compiler *compiler, Program *const *programs, int count, Error *error) {
  // More jobs than cores, so that one long job does not hold up the short ones behind it.
  int slots = 2 * machine_cores("") + 2, started = 0, finished = 0;
  Job *jobs = calloc((size_t)slots, sizeof *jobs);
  if (!jobs) return OUT_OF_MEMORY(error);
  bool ok = true;
  for (int next = 0; (ok && next < count) || finished < started;) {
    if (ok && next < count && started - finished < slots) {
      Job *job = &jobs[started % slots];
      job->code = NULL;
      ok = begin(compiler, programs[next++], job, error);
      started += job->code != NULL;
    } else {
      Error later;
      ok = finish_job(compiler, &jobs[finished++ % slots], ok ? error : &later) && ok;
    }
  }
  free(jobs);
  cache_clear_scratch(&compiler->cache); // Now, so that a run that is killed later leaves nothing behind.
  return ok;
}
