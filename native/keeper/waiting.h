// How keepers and wardens sleep. They block every signal, so that only SIGKILL and SIGSTOP reach them.
#pragma once
#include <signal.h>
#include <stdbool.h>

// A keeper that cannot read the process table sends this to a warden, which knows its command's group.
#define SIGNAL_KILL_GROUP SIGUSR1

// Whether that signal has ended a wait since the last call.
bool waiting_was_told_to_kill(void);

void waiting_set_up(void);

enum { FIRST_IS_READABLE = 1, SECOND_IS_READABLE = 2 };

// Sleeps until a descriptor is ready, a child changes state or the time is up. -1 leaves one out.
int wait_for(int first, int second, int writable, int milliseconds);
