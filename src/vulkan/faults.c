#include "src/vulkan/faults.h"

#include <string.h>

enum { FAULT_BITS = 31 };

int faults_numbering_words(const Pass *pass) {
  return (int)(box_cells(pass->range) * greater(1, pass->program->kernel->outputs.count) >> FAULT_BITS) + 1;
}

size_t faults_bytes(const Pass *pass) {
  int words = faults_numbering_words(pass);
  return sizeof(uint32_t) * (size_t)(words + pass->program->kernel->limits.count * (1 + words));
}

// Looks in the words of one limit or, for limit 0, in those of the values that were not finite.
static bool find(const Pass *pass, const uint32_t *words, int limit, Fault *fault) {
  int count = faults_numbering_words(pass), n = 0;
  words += (ptrdiff_t)limit * (count + 1);
  while (n < count && words[n] == UINT32_MAX) n++;
  if (n == count) return false;
  int64_t place = (int64_t)n << FAULT_BITS | words[n];
  *fault = (Fault){.limit = limit};
  if (limit) {
    uint32_t bits = words[-1] >> 31 ? words[-1] : INT32_MAX - words[-1];
    float value;
    memcpy(&value, &bits, sizeof value);
    fault->value = (double)value;
  } else {
    fault->output = (int)(place % pass->program->kernel->outputs.count);
    place /= pass->program->kernel->outputs.count;
  }
  for (int axis = 0; axis < 3; axis++) {
    int size = pass->range.to[axis] - pass->range.from[axis];
    fault->cell[axis] = pass->range.from[axis] + (int)(place % size);
    place /= size;
  }
  return true;
}

bool faults_find(const Pass *pass, const uint32_t *words, Fault *fault) {
  for (int limit = 1; limit <= pass->program->kernel->limits.count; limit++)
    if (find(pass, words, limit, fault)) return true;
  return find(pass, words, 0, fault);
}
