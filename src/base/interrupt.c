#include "src/base/interrupt.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { ECHO_SECONDS = 2 }; // A launcher may pass on a signal that the terminal has sent already.

// A handler can reach only globals.
static atomic_int received;
static atomic_llong received_at;
static struct sigaction earlier[NSIG];
static sigset_t held;
static int holders;

static bool is_crash(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT ||
         number == SIGTRAP || number == SIGSYS;
}

static bool ends_process(int number) {
  static const int others[] = {SIGKILL, SIGSTOP, SIGTSTP,  SIGTTIN, SIGTTOU, SIGCONT,
                               SIGCHLD, SIGURG,  SIGWINCH, SIGPIPE, SIGXFSZ};
  for (size_t n = 0; n < sizeof others / sizeof *others; n++)
    if (number == others[n]) return false;
  return true;
}

static void note(int number, siginfo_t *about, void *context) {
  (void)context;
  bool is_sent = about->si_code <= 0 && about->si_pid != getpid();
  if ((is_crash(number) && !is_sent) || (received && number == SIGINT && time(NULL) - received_at > ECHO_SECONDS)) {
    sigaction(number, &earlier[number], NULL);
    raise(number);
  } else if (!received) {
    received_at = time(NULL);
    received = number;
  }
}

void interrupt_hold(bool is_held) {
  if (is_held ? holders++ : --holders) return;
  struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_RESTART | SA_SIGINFO | SA_ONSTACK};
  for (int number = 1; number < NSIG; number++) {
    if (!is_held) {
      if (sigismember(&held, number) == 1) sigaction(number, &earlier[number], NULL);
    } else if (ends_process(number) && !sigaction(number, NULL, &earlier[number])) {
      // Leave what nohup has turned off. A shell turns SIGINT off for any job that it starts in the background.
      if ((earlier[number].sa_handler != SIG_IGN || number == SIGINT) && !sigaction(number, &action, NULL))
        sigaddset(&held, number);
    }
  }
  if (!is_held) sigemptyset(&held);
}

int interrupt_signal(void) { return received; }

sigset_t interrupt_held(void) { return held; }

static void do_nothing(int number) { (void)number; }

// Unlike SIG_IGN, a handler does not pass to the programs that a script starts.
void interrupt_survive_writes(void) {
  struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
  sigaction(SIGPIPE, &action, NULL);
  sigaction(SIGXFSZ, &action, NULL);
}
