#include "dial.h"
#include "passing.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PATIENCE_SECONDS 15

static void interrupt_connecting(int number) { (void)number; }

int dial(const char *port, char *const *addresses) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_connecting}, NULL);
  struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV}, *found;
  int cause = EINVAL;
  for (; *addresses; addresses++) {
    if (getaddrinfo(*addresses, port, &wanted, &found) != 0) continue;
    int server = socket(found->ai_family, SOCK_STREAM, 0);
    alarm(PATIENCE_SECONDS);
    if (connect(server, found->ai_addr, found->ai_addrlen) == 0) {
      setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
      return passing_send(STDOUT_FILENO, "", 1, &server, 1) == 1 ? 0 : 1;
    }
    cause = errno == EINTR ? ETIMEDOUT : errno;
    close(server);
    freeaddrinfo(found);
  }
  fprintf(stderr, "ssh: cannot connect to port %s: %s\n", port, strerror(cause));
  return 1;
}
