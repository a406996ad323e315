#include "process-table.h"
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static int by_pid(const void *a, const void *b) {
  return ((const struct process_row *)a)->pid - ((const struct process_row *)b)->pid;
}

struct process_table process_table_read(void) {
  pid_t *pids = NULL;
  size_t listed = process_ids_read(&pids);
  struct process_table table = {calloc(listed + 1, sizeof *table.rows), 0, false};
  pid_t self = getpid();
  bool has_self = false, has_gaps = false;
  for (size_t i = 0; table.rows && i < listed; i++) {
    errno = 0;
    if (process_row_read(pids[i], &table.rows[table.count])) table.count++, has_self |= pids[i] == self;
    // Any other row that cannot be read has just ended, or is another user's.
    else has_gaps |= errno == EMFILE || errno == ENFILE || errno == ENOMEM;
  }
  table.is_whole = has_self && !has_gaps;
  free(pids);
  if (table.rows) qsort(table.rows, table.count, sizeof *table.rows, by_pid);
  return table;
}

pid_t process_branch(struct process_table table, const struct process_row *row, pid_t root) {
  // The table is not read in one instant, so a reused id can make a cycle.
  for (size_t steps = 0; row && steps <= table.count; steps++) {
    if (row->parent == root) return row->pid;
    struct process_row parent = {.pid = row->parent};
    row = bsearch(&parent, table.rows, table.count, sizeof parent, by_pid);
  }
  return 0;
}
