// The keeper starts processes on main's orders, and kills them all when main goes. The outer keeper
// is main's child. Inner keepers are the same program, started as its commands, with the argument
// `confined` inside a Linux sandbox. On macOS they stay outside, and confine each command (wrapped.h).
// Orders come over descriptor 3, so argv and the environment say nothing.
#include "commands.h"
#include "events.h"
#include "latch.h"
#include "loopback.h"
#include "passing.h"
#include "sweep.h"
#include "system.h"
#include "waiting.h"
#include "warden.h"
#include "wrapped.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNWATCHED_LATCH_MS 100

static int restrictions;

// What has arrived and is not yet a whole order.
static char *bytes;
static size_t length, room;
static int descriptors[4 * MOST_PASSED];
static size_t held;

static struct event hand_back(int id, int made, int over) {
  bool is_sent = made >= 0 && passing_send(over, "", 1, &made, 1) == 1;
  struct event answer = {is_sent ? EVENT_DONE : EVENT_FAILED, id, is_sent ? 0 : errno, STEP_SYSTEM};
  if (made >= 0) close(made);
  return answer;
}

static void obey(const struct order *order) {
  const struct order_header *header = &order->header;
  struct event answer = {EVENT_DONE, header->id, 0, 0};
  switch ((enum order_kind)header->kind) {
  case ORDER_SPAWN:
    if (!latch_check() || header->value & SPAWN_DESPITE_LATCH) {
      commands_spawn(order, descriptors);
      return; // The warden answers.
    }
    answer = (struct event){EVENT_FAILED, header->id, EPERM, STEP_LATCH};
    break;
  case ORDER_SIGNAL:
    // The group may have ended, and its number gone to a stranger.
    if (sweep_look(header->target) == SOME_ALIVE) kill(-(pid_t)header->target, header->value);
    break;
  case ORDER_KILL:
    commands_kill(header->target);
    break;
  case ORDER_WATCH:
    latch_watch(order->folder, order->argv[0]);
    break;
  case ORDER_CONNECT:
    answer = hand_back(header->id, loopback_connect(header->value), descriptors[0]);
    break;
  case ORDER_SOCKET:
    answer = hand_back(header->id, loopback_socket(header->value), descriptors[0]);
    break;
  case ORDER_HOLDER:
    answer.a = loopback_holder(header->value);
    break;
  case ORDER_NAMESPACE:
    answer = hand_back(header->id, system_namespace(), descriptors[0]);
    break;
  case ORDER_HELLO:
    answer.a = restrictions;
    break;
  }
  event_queue(answer);
}

// False when main has gone, or makes no sense.
static bool take_orders(void) {
  if (length == room && !(bytes = realloc(bytes, room = room * 2 + 16384))) return false;
  if (held + MOST_PASSED > sizeof descriptors / sizeof *descriptors) return false;
  size_t passed;
  ssize_t got = passing_receive(CONTROL, bytes + length, room - length, descriptors + held, &passed);
  if (got <= 0) return got < 0 && errno == EAGAIN;
  length += got;
  held += passed;

  struct order order;
  enum parsed outcome;
  while ((outcome = order_parse(bytes, length, &order)) == PARSED) {
    size_t used = order.header.descriptors;
    if (used > held) return false;
    obey(&order);
    free(order.argv);
    for (size_t i = 0; i < used; i++) close(descriptors[i]);
    memmove(descriptors, descriptors + used, (held -= used) * sizeof *descriptors);
    memmove(bytes, bytes + order.header.length, length -= order.header.length);
  }
  return outcome == PARSED_TOO_LITTLE;
}

// A child of Electron inherits dozens of Chromium's descriptors. None may reach a command.
static bool arrange_descriptors(void) {
  system_close_from(CONTROL + 1);
  int lifeline[2];
  if (pipe(lifeline) < 0 || lifeline[0] != LIFELINE) return false;
  for (int descriptor = CONTROL; descriptor <= lifeline[1]; descriptor++)
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) < 0) return false;
  return true;
}

// Becomes a desktop app that no keeper owns, with none of Chromium's descriptors and not with its priority.
static int release(char **argv) {
  system_close_from(STDERR_FILENO + 1);
  if (getpriority(PRIO_PROCESS, 0) < 0) setpriority(PRIO_PROCESS, 0, 0);
  execv(argv[0], argv);
  return 127;
}

int main(int argc, char **argv) {
  const char *role = argc > 1 ? argv[1] : "";
  if (!strcmp(role, "peek") && argc > 2) return system_can_peek(atoi(argv[2])) ? 0 : 3;
  if (!strcmp(role, "enter") && argc > 3) wrapped_enter(argv + 2);
  if (!strcmp(role, "release") && argc > 2) return release(argv + 2);
  system_shield();
  if (!strcmp(role, "guard")) return system_guard();
  if (!strcmp(role, "terminal")) return system_name_terminal();
  if (!arrange_descriptors()) return 2;
  if (!strcmp(role, "confined")) restrictions = system_restrict();
  // Where it may, Chromium raises the priority of main's thread. Commands must not outrank the user's own work.
  if (getpriority(PRIO_PROCESS, 0) < 0) setpriority(PRIO_PROCESS, 0, 0);
  system_adopt_orphans();
  waiting_set_up();

  for (;;) {
    int due = commands_tend();
    if (latch_is_unwatched() && (due < 0 || due > UNWATCHED_LATCH_MS)) due = UNWATCHED_LATCH_MS;
    int ready = wait_for(CONTROL, latch_descriptor(), events_flush() ? CONTROL : -1, due);
    if (ready & SECOND_IS_READABLE || latch_is_unwatched()) latch_check();
    if (ready & FIRST_IS_READABLE && !take_orders()) break;
  }
  sweep_until_alone(0);
  return 0;
}
