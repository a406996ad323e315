#include "peer.h"
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif

static bool is_alive(int descriptor, pid_t pid) {
  int process;
  socklen_t size = sizeof process;
  // Before Linux 6.5 there is only the number to go by.
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERPIDFD, &process, &size) < 0)
    return errno == ENOPROTOOPT && (kill(pid, 0) == 0 || errno == EPERM);
  bool exited = poll(&(struct pollfd){process, POLLIN, 0}, 1, 0) > 0;
  close(process);
  return !exited;
}

bool read_peer(int descriptor, pid_t *pid, uid_t *uid) {
  struct ucred credentials;
  socklen_t size = sizeof credentials;
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) < 0) return false;
  *pid = credentials.pid;
  *uid = credentials.uid;
  return *pid > 0 && is_alive(descriptor, *pid);
}
