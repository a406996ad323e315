// Measures what sandboxes use. These calls block, so the addon makes them off main's thread.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct process_use {
  // Its id as its keeper sees it. A Linux sandbox numbers its processes anew.
  pid_t inner_pid;
  // What the system counts against a limit on processes: threads on Linux, and 1 elsewhere.
  int tasks;
  uint64_t memory_bytes;
  // In the system's own unit. Only a change in it has a meaning.
  uint64_t cpu_time;
};

// With `is_exact`, a page that processes share is divided among them, which takes longer to find out.
bool process_use_read(pid_t pid, bool is_exact, struct process_use *use);

// Prints `,[DEVICE,INODE,BYTES,IS_IN_MEMORY]` for each deleted file that the process holds open.
void deleted_files_print(pid_t pid, FILE *out);

// Keeps the process and its later children from making more than `most` tasks. Gives 0 or an errno.
int tasks_cap(pid_t pid, int most);

// The room that everything in the folder takes on its disk. No link is followed.
uint64_t folder_bytes(const char *path);
