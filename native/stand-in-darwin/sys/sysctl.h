// For tests: as much of Apple's header as process-table-darwin.c uses.
#pragma once
#include <stddef.h>
#include <sys/types.h>

enum { CTL_KERN = 1, KERN_PROC = 14, KERN_PROC_ALL = 0, KERN_PROC_PID = 1, SZOMB = 5 };

struct kinfo_proc {
  struct {
    pid_t p_pid;
    char p_stat, p_comm[17];
  } kp_proc;
  struct {
    pid_t e_ppid, e_pgid;
  } kp_eproc;
};

int sysctl(int *query, unsigned length, void *answer, size_t *size, void *change, size_t change_size);
