#pragma once
#include <stdbool.h>
#include <sys/types.h>

// Who connected to this Unix socket, by the kernel's account. False if it will not say.
bool read_peer(int descriptor, pid_t *pid, uid_t *uid);
