// Answers the keeper's questions to macOS from Linux's /proc. The test's own process, TEST_PID, plays launchd:
// it adopts every orphan, and the table holds only it and its descendants. While the file TABLE_REFUSED
// exists, the table cannot be read.
#include <errno.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/sysctl.h>

#define process_row_read linux_row_read
#define process_ids_read linux_ids_read
#include "../common/process-table-linux.c"

// The stand-in for sandbox-exec lists there, between spaces, the Mach services that the profile allows.
#define SERVICES "STAND_IN_SERVICES="

__attribute__((constructor)) static void become_launchd(void) {
  if (getpid() == TEST_PID) prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool describe(pid_t pid, struct kinfo_proc *info) {
  struct process_row row, above;
  if (!linux_row_read(pid, &row)) return false;
  for (above = row; above.pid != TEST_PID;)
    if (!linux_row_read(above.parent, &above)) return false;
  *info = (struct kinfo_proc){{pid, row.is_zombie ? SZOMB : 0, ""}, {row.parent == TEST_PID ? 1 : row.parent, row.group}};
  snprintf(info->kp_proc.p_comm, sizeof info->kp_proc.p_comm, "%.16s", row.name);
  return true;
}

int sysctl(int *query, unsigned length, void *answer, size_t *size, void *change, size_t change_size) {
  (void)length, (void)change, (void)change_size;
  if (access(TABLE_REFUSED, F_OK) == 0) return errno = EPERM, -1;
  struct kinfo_proc *rows = answer;
  if (query[2] == KERN_PROC_PID) return *size = describe(query[3], rows) ? sizeof *rows : 0, 0;
  pid_t *pids = NULL;
  size_t listed = linux_ids_read(&pids), count = rows ? 0 : listed;
  for (size_t i = 0; rows && i < listed && count < *size / sizeof *rows; i++) count += describe(pids[i], &rows[count]);
  free(pids);
  return *size = count * sizeof *rows, 0;
}

// A process with no profile is allowed everything.
int sandbox_check(pid_t pid, const char *operation, int filter, ...) {
  char path[32], wanted[80], *variable = NULL;
  va_list rest;
  va_start(rest, filter);
  snprintf(wanted, sizeof wanted, " %s ", va_arg(rest, const char *));
  va_end(rest);
  snprintf(path, sizeof path, "/proc/%d/environ", pid);
  FILE *file = strcmp(operation, "mach-lookup") ? NULL : fopen(path, "re");
  if (!file) return 1;
  int is_refused = 0;
  for (size_t room = 0; getdelim(&variable, &room, 0, file) > 0;)
    if (strstr(variable, SERVICES)) is_refused = !strstr(variable, wanted);
  free(variable);
  fclose(file);
  return is_refused;
}

// The linker puts these two in the place of Linux's.
void __wrap_system_adopt_orphans(void) {}

bool __wrap_system_can_peek(int pid) {
  // The variable has the longer name in a helper, and the shorter one in a command.
  return pid > 0 && !getenv("DRAWBRIDGE_HELD_STAND_IN_SERVICES") && !getenv("STAND_IN_SERVICES");
}
