#include "process-table.h"
#include <stdlib.h>

static int by_pid(const void *a, const void *b) {
  return ((const struct process_row *)a)->pid - ((const struct process_row *)b)->pid;
}

struct process_table process_table_read(void) {
  pid_t *pids = NULL;
  size_t listed = process_ids_read(&pids);
  struct process_table table = {calloc(listed + 1, sizeof *table.rows), 0};
  for (size_t i = 0; table.rows && i < listed; i++)
    if (process_row_read(pids[i], &table.rows[table.count])) table.count++;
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
