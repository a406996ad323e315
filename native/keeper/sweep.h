// Killing this process's descendants, by the process table. One pass can miss a process that forks
// meanwhile, so callers repeat it until the kernel says that no child is left.
#pragma once
#include "process-table.h"

// Kills a descendant. Tells whether to count it: once only, and not if it is part of the machinery.
bool sweep_kill(const struct process_row *row);

// Starts the count afresh.
void sweep_forget(void);

// Whether a descendant is alive in that process group, or in any for 0.
bool sweep_finds_descendant(pid_t group);

// Kills and reaps every descendant. Gives up after some seconds on one that cannot be killed.
void sweep_until_alone(void);
