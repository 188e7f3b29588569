// Other programs, started with no shell in between.
#ifndef NEAP_BASE_PROCESS_H
#define NEAP_BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  pid_t id;
  int pipe;
  // Set by process_finish.
  int status;   // The exit status, or 128 plus the signal that ended it.
  char *output; // Standard output and error together, to free; NULL if memory ran out.
} Process;

// Looks for the program on PATH. `folder` may be NULL. False, with errno set, when it cannot start.
bool process_start(Process *process, char *const arguments[], const char *folder);
// Whether it has written something or ended, after which process_finish seldom has to wait.
bool process_has_spoken(const Process *process);
void process_finish(Process *process);

#endif
