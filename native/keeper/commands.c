#include "commands.h"
#include "events.h"
#include "sweep.h"
#include "system.h"
#include "waiting.h"
#include "warden.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct command {
  uint32_t id;
  // 0 once the warden was killed. Its processes are then the keeper's own children: strays.
  pid_t warden;
  // Where nobody adopts orphans, the process table goes on naming the killed warden as their parent.
  pid_t killed_warden;
  bool is_dying, is_latched;
  int killed;
};

static struct command *commands;
static size_t count, room;
static int passes;

void commands_spawn(const struct order *order, const int *descriptors) {
  if (count == room && !(commands = realloc(commands, (room = room * 2 + 16) * sizeof *commands))) abort();
  pid_t warden = fork();
  if (warden == 0) warden_run(order, descriptors);
  if (warden < 0) event_queue((struct event){EVENT_FAILED, order->header.id, errno, STEP_SYSTEM});
  else commands[count++] = (struct command){.id = order->header.id, .warden = warden};
}

void commands_kill(uint32_t id) {
  for (size_t i = 0; i < count; i++)
    if (commands[i].id == id) commands[i].is_dying = true;
  passes = 0;
}

void commands_kill_for_latch(void) {
  for (size_t i = 0; i < count; i++) commands[i].is_dying = commands[i].is_latched = true;
  passes = 0;
}

static struct command *under(pid_t warden) {
  for (size_t i = 0; i < count; i++)
    if (commands[i].warden == warden) return &commands[i];
  return NULL;
}

static void finish(struct command *command) {
  event_queue((struct event){EVENT_ENDED, command->id, command->killed, command->is_latched});
  *command = commands[--count];
}

static void reap(void) {
  int status;
  for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    struct command *command = under(child);
    if (!command) continue;
    if (WIFSTOPPED(status)) kill(child, SIGCONT);
    else if (WIFEXITED(status)) finish(command);
    else command->warden = 0, command->killed_warden = child, command->is_dying = true, passes = 0;
  }
}

static bool has_lost_its_warden(struct process_table table, const struct process_row *row) {
  for (size_t i = 0; !ADOPTS_ORPHANS && !row->is_zombie && i < count; i++)
    if (commands[i].killed_warden && process_branch(table, row, commands[i].killed_warden)) return true;
  return false;
}

static void sweep(void) {
  struct process_table table = process_table_read();
  pid_t self = getpid();
  bool has_strays = false;
  for (struct process_row *row = table.rows; row < table.rows + table.count; row++) {
    pid_t branch = process_branch(table, row, self);
    if (!branch && !has_lost_its_warden(table, row)) continue;
    struct command *command = branch ? under(branch) : NULL;
    // A warden is spared, to reap the rest and bear witness.
    if (command && (!command->is_dying || row->pid == branch)) continue;
    if (!command) has_strays = true, command = under(0);
    if (sweep_kill(table, row) && command) command->killed++;
  }
  free(table.rows);
  for (size_t i = 0; !table.is_whole && i < count; i++)
    if (commands[i].is_dying && commands[i].warden) kill(commands[i].warden, SIGNAL_KILL_GROUP);
  for (struct command *command; table.is_whole && !has_strays && (command = under(0));) finish(command);
}

static bool is_any_dying(void) {
  for (size_t i = 0; i < count; i++)
    if (commands[i].is_dying) return true;
  return false;
}

int commands_tend(void) {
  reap();
  if (is_any_dying()) sweep();
  if (!is_any_dying()) return sweep_forget(), -1;
  // What outlasts this many passes cannot be killed, such as a program run by sudo.
  if (passes < 200) return passes++, 3;
  return 1000;
}
