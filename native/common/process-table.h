// The kernel's account of which processes exist and who their parents are.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process_row {
  pid_t pid;
  pid_t parent;
  pid_t group;
  bool is_zombie;
  char name[17];
};

struct process_table {
  struct process_row *rows;
  size_t count;
  // False if the system refused all or part of it. An empty table then proves nothing.
  bool is_whole;
};

// If it fails, errno says why.
bool process_row_read(pid_t pid, struct process_row *row);

// Lists the ids of all processes, and gives their number, or 0 if it cannot. The caller frees `*pids`.
size_t process_ids_read(pid_t **pids);

// The caller frees `rows`, which is sorted by pid.
struct process_table process_table_read(void);

// The child of `root` that `row` is or descends from, or 0.
pid_t process_branch(struct process_table table, const struct process_row *row, pid_t root);
