#include "sweep.h"
#include "system.h"
#include "waiting.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_PIDS (1 << 22)
#define MOST_PASSES 2000

// One bit for each pid.
static unsigned char *counted;

bool sweep_kill(const struct process_row *row) {
  // It may be gone by now, taken along by its group or its sandbox, and counts all the same.
  bool is_killed = !row->is_zombie && (kill(row->pid, SIGKILL) == 0 || errno == ESRCH);
  // No fork escapes a signal to its group. Commands have sessions of their own, so no stranger is in it.
  if (row->group > 1 && row->group != getpgrp()) kill(-row->group, SIGKILL);
  if (!is_killed || !strcmp(row->name, KEEPER_NAME) || !strcmp(row->name, "bwrap")) return false;

  if (!counted && !(counted = calloc(MOST_PIDS / 8, 1))) return false;
  unsigned char *byte = &counted[row->pid % MOST_PIDS / 8], bit = 1 << row->pid % 8;
  bool is_new = !(*byte & bit);
  *byte |= bit;
  return is_new;
}

void sweep_forget(void) {
  free(counted);
  counted = NULL;
}

bool sweep_finds_descendant(pid_t group) {
  struct process_table table = process_table_read();
  bool is_found = false;
  for (struct process_row *row = table.rows; !is_found && row < table.rows + table.count; row++)
    is_found = !row->is_zombie && (!group || row->group == group) && process_branch(table, row, getpid());
  free(table.rows);
  return is_found;
}

void sweep_until_alone(void) {
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    struct process_table table = process_table_read();
    for (struct process_row *row = table.rows; row < table.rows + table.count; row++)
      if (process_branch(table, row, getpid())) sweep_kill(row);
    free(table.rows);
    wait_for(-1, -1, -1, 5);
    pid_t child;
    while ((child = waitpid(-1, NULL, WNOHANG)) > 0) continue;
    if (child < 0 && (ADOPTS_ORPHANS || !sweep_finds_descendant(0))) return;
  }
}
