#include "loopback.h"
#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static int abandon(int socket) {
  int cause = errno;
  close(socket);
  return errno = cause, -1;
}

static struct sockaddr_in address_of(uint16_t port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int connect_to(int family, const void *address, socklen_t size) {
  int made = socket(family, SOCK_STREAM, 0);
  if (made < 0) return -1;
  // A loopback answers at once, unless the server's backlog is full. That must not hold the keeper up.
  struct timeval limit = {.tv_usec = 200000};
  setsockopt(made, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  return connect(made, address, size) == 0 ? made : abandon(made);
}

int loopback_connect(uint16_t port) {
  struct sockaddr_in four = address_of(port);
  struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  int made = connect_to(AF_INET, &four, sizeof four), cause = errno;
  if (made < 0 && (made = connect_to(AF_INET6, &six, sizeof six)) < 0) errno = cause;
  return made;
}

int loopback_listen(uint16_t port) {
  struct sockaddr_in address = address_of(port);
  int made = socket(AF_INET, SOCK_STREAM, 0);
  if (made < 0) return -1;
  if (bind(made, (struct sockaddr *)&address, sizeof address) < 0) return abandon(made);
  return listen(made, SOMAXCONN) == 0 ? made : abandon(made);
}
