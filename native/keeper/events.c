#include "events.h"
#include "passing.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

static struct event *queue;
static size_t queued, room;

static bool must_wait(const struct event *event) {
  return passing_send(CONTROL, event, sizeof *event, NULL, 0) < 0 && (errno == EAGAIN || errno == ENOBUFS);
}

void event_write(struct event event) {
  while (must_wait(&event)) poll(&(struct pollfd){.fd = CONTROL, .events = POLLOUT}, 1, -1);
}

void event_queue(struct event event) {
  if (queued == room && !(queue = realloc(queue, (room = room * 2 + 64) * sizeof event))) abort();
  queue[queued++] = event;
}

bool events_flush(void) {
  size_t sent = 0;
  while (sent < queued && !must_wait(&queue[sent])) sent++;
  if (sent > 0) memmove(queue, queue + sent, (queued -= sent) * sizeof *queue);
  return queued > 0;
}
