// Lets a run finish its step when a signal comes that would end the process.
#ifndef NEAP_BASE_INTERRUPT_H
#define NEAP_BASE_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>

// Starts or stops holding such signals back; calls nest. A SIGINT that comes seconds after the first signal still
// kills, and so does a crash.
void interrupt_hold(bool is_held);
// The signal that has come, or 0.
int interrupt_signal(void);
// The signals that are being held back.
sigset_t interrupt_held(void);
// Makes a closed pipe, or a file past its size limit, an error of the write and not the end of the process.
void interrupt_survive_writes(void);

#endif
