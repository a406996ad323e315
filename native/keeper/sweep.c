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

static bool is_keeper(const struct process_row *row) { return !strcmp(row->name, KEEPER_NAME); }

static bool has_work_below(struct process_table table, pid_t pid) {
  for (struct process_row *row = table.rows; row < table.rows + table.count; row++)
    if (!row->is_zombie && !is_keeper(row) && process_branch(table, row, pid)) return true;
  return false;
}

bool sweep_kill(struct process_table table, const struct process_row *row) {
  // Where nobody adopts orphans, they are found only by way of their warden, so keepers and wardens die last.
  // Stopped, they start nothing meanwhile, and neither does a command that has taken their name.
  if (!ADOPTS_ORPHANS && is_keeper(row) && (!table.is_whole || has_work_below(table, row->pid)))
    return kill(row->pid, SIGSTOP), false;
  // It may be gone by now, taken along by its group or its sandbox, and counts all the same.
  bool is_killed = !row->is_zombie && (kill(row->pid, SIGKILL) == 0 || errno == ESRCH);
  // No fork escapes a signal to its group. Commands have sessions of their own, so no stranger is in it.
  if (row->group > 1 && row->group != getpgrp()) kill(-row->group, SIGKILL);
  if (!is_killed || is_keeper(row) || !strcmp(row->name, "bwrap")) return false;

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

enum finding sweep_look(pid_t group) {
  struct process_table table = process_table_read();
  bool is_found = false;
  for (struct process_row *row = table.rows; !is_found && row < table.rows + table.count; row++)
    is_found = !row->is_zombie && (!group || row->group == group) && process_branch(table, row, getpid());
  free(table.rows);
  return is_found ? SOME_ALIVE : table.is_whole ? NONE_ALIVE : TABLE_UNREADABLE;
}

bool sweep_is_alone(void) {
  // Twice, because one look misses a process that forks and exits while the table is being read.
  return ADOPTS_ORPHANS || (sweep_look(0) == NONE_ALIVE && sweep_look(0) == NONE_ALIVE);
}

void sweep_until_alone(pid_t child) {
  if (child) kill(-child, SIGKILL);
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    struct process_table table = process_table_read();
    for (struct process_row *row = table.rows; row < table.rows + table.count; row++)
      if (process_branch(table, row, getpid())) sweep_kill(table, row);
    free(table.rows);
    // Without the table nothing has been tried yet, so that is no reason to give up so soon.
    wait_for(-1, -1, -1, table.is_whole ? 5 : 200);
    pid_t reaped;
    while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) continue;
    if (reaped < 0 && sweep_is_alone()) return;
  }
}
