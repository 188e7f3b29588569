#include "src/backend.h"

bool backend_prepare(Backend *backend, const Batch *batch, Error *error) {
  if (backend->prepare) return backend->prepare(backend, batch, error);
  // All at once, so that it can compile them side by side.
  LIST(Program *) missing = {0};
  bool ok = true;
  for (int p = 0; ok && p < batch->passes.count; p++) {
    Program *program = batch->passes.items[p].program;
    bool is_known = program->code;
    for (int n = 0; !is_known && n < missing.count; n++) is_known = missing.items[n] == program;
    ok = is_known || LIST_ADD(missing, program) || OUT_OF_MEMORY(error);
  }
  ok = ok && (!missing.count || backend->compile(backend, missing.items, missing.count, error));
  free(missing.items);
  return ok;
}
