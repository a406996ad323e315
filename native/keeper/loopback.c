#include "loopback.h"
#include "process-table.h"
#include <dirent.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

// The keeper takes no other order while it searches.
#define MOST_DESCRIPTORS_SEARCHED 20000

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

int loopback_socket(uint32_t kind) { return socket(kind >> 16, kind >> 8 & 0xff, kind & 0xff); }

static bool has_open(pid_t pid, const char *wanted, int *budget) {
  char path[32], link[32];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *folder = opendir(path);
  if (!folder) return false;
  bool is_found = false;
  for (struct dirent *entry; !is_found && (*budget)-- > 0 && (entry = readdir(folder));) {
    ssize_t length = readlinkat(dirfd(folder), entry->d_name, link, sizeof link);
    is_found = length == (ssize_t)strlen(wanted) && !memcmp(link, wanted, length);
  }
  closedir(folder);
  return is_found;
}

pid_t loopback_holder(uint32_t inode) {
  char wanted[32];
  snprintf(wanted, sizeof wanted, "socket:[%u]", inode);
  struct process_table table = process_table_read();
  pid_t holder = 0;
  int budget = MOST_DESCRIPTORS_SEARCHED;
  // The newest process is the likeliest.
  for (size_t i = table.count; !holder && budget > 0 && i-- > 0;)
    if (has_open(table.rows[i].pid, wanted, &budget)) holder = process_branch(table, &table.rows[i], getpid());
  free(table.rows);
  return holder;
}
