// Files built into the program. Each table ends with a NULL path, and each text with a NUL.
#ifndef NEAP_GEN_EMBEDDED_H
#define NEAP_GEN_EMBEDDED_H

#include <stddef.h>

typedef struct {
  const char *path; // From the root of the source tree.
  const unsigned char *text;
  size_t size;
} EmbeddedFile;

extern const EmbeddedFile gen_preludes[];

#endif
