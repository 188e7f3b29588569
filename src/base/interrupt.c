#include "src/base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { ECHO_SECONDS = 2 }; // A launcher may pass on a signal that the terminal has sent already.

// A handler can reach only globals.
static atomic_int received;
static atomic_llong received_at;

static void note(int number) {
  if (!received) {
    received_at = time(NULL);
    received = number;
  } else if (number == SIGINT && time(NULL) - received_at > ECHO_SECONDS) {
    signal(number, SIG_DFL);
    raise(number);
  }
}

void interrupt_hold(bool is_held) {
  struct sigaction action = {.sa_handler = is_held ? note : SIG_DFL, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

int interrupt_signal(void) { return received; }
