#pragma once
#include <stdbool.h>
#include <sys/types.h>

// Who connected to this Unix socket, by the kernel's account. False if the kernel will not say, or
// if that process has exited, since its id may be another's by now.
bool read_peer(int descriptor, pid_t *pid, uid_t *uid);
