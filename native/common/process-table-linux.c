#include "process-table.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool process_row_read(pid_t pid, struct process_row *row) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%d/stat", pid);
  int file = open(text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  if (length <= 0) return false;
  text[length] = 0;

  // A process chooses its own name, brackets and spaces included, so it ends at the last bracket.
  char *name = strchr(text, '('), *rest = strrchr(text, ')'), state;
  int threads;
  const char *fields = ") %c %d %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d";
  if (!name || !rest || sscanf(rest, fields, &state, &row->parent, &row->group, &threads) != 4) return false;
  snprintf(row->name, sizeof row->name, "%.*s", (int)(rest - name - 1), name + 1);
  row->pid = pid;
  // A process whose first thread has exited reads as a zombie while its other threads run on.
  row->is_zombie = (state == 'Z' || state == 'X') && threads <= 1;
  return true;
}

size_t process_ids_read(pid_t **pids) {
  size_t count = 0, room = 0;
  DIR *proc = opendir("/proc");
  if (!proc) return 0;
  for (struct dirent *entry; (entry = readdir(proc));) {
    pid_t pid = atoi(entry->d_name);
    if (pid <= 0) continue;
    if (count == room) {
      pid_t *larger = realloc(*pids, (room = room * 2 + 512) * sizeof pid);
      if (!larger) return closedir(proc), 0;
      *pids = larger;
    }
    (*pids)[count++] = pid;
  }
  closedir(proc);
  return count;
}
