#include "broker.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH_BYTES = 4, FAILED = 255 };
enum { OUTPUT = 1, ERROR = 2, REFUSAL = 3, EXIT = 4 };

static char bytes[MOST_FIELD_BYTES];

static bool write_all(int to, const char *from, size_t length) {
  while (length > 0) {
    ssize_t written = write(to, from, length);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    from += written, length -= written;
  }
  return true;
}

static bool read_all(int from, char *into, size_t length) {
  while (length > 0) {
    ssize_t got = read(from, into, length);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    into += got, length -= got;
  }
  return true;
}

static bool send_packet(int broker, const char *payload, size_t length) {
  char digits[LENGTH_BYTES + 1];
  if (length > MOST_FIELD_BYTES) return false;
  snprintf(digits, sizeof digits, "%04x", (unsigned)(length + LENGTH_BYTES));
  return write_all(broker, digits, LENGTH_BYTES) && write_all(broker, payload, length);
}

static bool send_field(int broker, const char *field) { return send_packet(broker, field, strlen(field)); }

static bool send_flush(int broker) { return write_all(broker, "0000", LENGTH_BYTES); }

static int connect_beside(const char *program) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const char *slash = strrchr(program, '/');
  int folder_length = slash ? (int)(slash + 1 - program) : 0;
  int length = snprintf(address.sun_path, sizeof address.sun_path, "%.*ssocket", folder_length, program);
  if (length >= (int)sizeof address.sun_path) return errno = ENAMETOOLONG, -1;
  int broker = socket(AF_UNIX, SOCK_STREAM, 0);
  return broker >= 0 && connect(broker, (struct sockaddr *)&address, sizeof address) == 0 ? broker : -1;
}

static void send_request(int broker, struct conversation conversation) {
  char folder[PATH_MAX];
  bool is_sent =
      send_field(broker, conversation.kind) && send_field(broker, getcwd(folder, sizeof folder) ? folder : "/");
  for (char *const *field = conversation.fields; is_sent && *field; field++) is_sent = send_field(broker, *field);
  if (!is_sent) shutdown(broker, SHUT_WR);
  if (!is_sent || !send_flush(broker)) return;
  for (;;) {
    ssize_t got = read(conversation.input, bytes, sizeof bytes);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    if (!send_packet(broker, bytes, got)) return;
  }
  send_flush(broker);
}

static int receive_reply(int broker, struct conversation conversation) {
  char digits[LENGTH_BYTES + 1] = {0};
  while (read_all(broker, digits, LENGTH_BYTES)) {
    long length = strtol(digits, NULL, 16) - LENGTH_BYTES;
    if (length < 2 || length > MOST_FIELD_BYTES || !read_all(broker, bytes, length)) break;
    if (bytes[0] == EXIT) return (unsigned char)bytes[1];
    if (bytes[0] == REFUSAL && conversation.second_error >= 0)
      write_all(conversation.second_error, bytes + 1, length - 1);
    if (bytes[0] != OUTPUT) write_all(STDERR_FILENO, bytes + 1, length - 1);
    else if (!write_all(conversation.output, bytes + 1, length - 1)) return FAILED;
  }
  fputs("Drawbridge: the broker ended this request. Too many may be under way at once.\n", stderr);
  return FAILED;
}

int broker_converse(struct conversation conversation) {
  signal(SIGPIPE, SIG_IGN);
  int broker = connect_beside(conversation.program);
  // Each direction has a process of its own, so that a full pipe in one cannot stop the other.
  pid_t sender = broker < 0 ? -1 : fork();
  if (sender < 0) return perror("Drawbridge: the broker cannot be reached"), FAILED;
  if (sender == 0) {
    close(STDOUT_FILENO), close(STDERR_FILENO), close(conversation.second_error);
    send_request(broker, conversation);
    _exit(0);
  }
  int code = receive_reply(broker, conversation);
  kill(sender, SIGKILL);
  waitpid(sender, NULL, 0);
  return code;
}
