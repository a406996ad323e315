// Killing this process's descendants, by the process table. One pass can miss a process that forks
// meanwhile, so callers repeat it until the kernel says that no child is left.
#pragma once
#include "process-table.h"

// Kills a descendant. Tells whether to count it: once only, and not if it is part of the machinery.
bool sweep_kill(struct process_table table, const struct process_row *row);

// Starts the count afresh.
void sweep_forget(void);

enum finding { NONE_ALIVE, SOME_ALIVE, TABLE_UNREADABLE };

// Whether a descendant is alive in that process group, or in any for 0.
enum finding sweep_look(pid_t group);

// For a process with no child left: whether it has no descendant either. Not knowing counts as no.
bool sweep_is_alone(void);

// Kills and reaps every descendant. Gives up after some seconds on one that cannot be killed.
// `child` leads a group, which is killed even if the table cannot be read. It may be 0.
void sweep_until_alone(pid_t child);
