#include "peer.h"
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool read_peer(int descriptor, pid_t *pid, uid_t *uid) {
  socklen_t size = sizeof *pid;
  gid_t gid;
  return getsockopt(descriptor, SOL_LOCAL, LOCAL_PEERPID, pid, &size) == 0 &&
         getpeereid(descriptor, uid, &gid) == 0 && *pid > 0 && (kill(*pid, 0) == 0 || errno == EPERM);
}
