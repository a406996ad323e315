#include "peer.h"
#include <sys/socket.h>

bool read_peer(int descriptor, pid_t *pid, uid_t *uid) {
  struct ucred credentials;
  socklen_t size = sizeof credentials;
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) < 0) return false;
  *pid = credentials.pid;
  *uid = credentials.uid;
  return true;
}
