// Lets a run finish its step when SIGINT or SIGTERM comes.
#ifndef NEAP_BASE_INTERRUPT_H
#define NEAP_BASE_INTERRUPT_H

#include <stdbool.h>

// Starts or stops holding the two signals back. A SIGINT that comes seconds after the first signal still kills.
void interrupt_hold(bool is_held);
// The signal that has come, or 0.
int interrupt_signal(void);

#endif
