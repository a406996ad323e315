// What a keeper and its wardens tell main. main/core/processes/wire.ts reads these.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// The socket to main.
#define CONTROL 3

enum event_kind {
  EVENT_DONE = 1, // Answers an order. For a spawn, a: the command's pid, b: its warden's.
  EVENT_FAILED,   // Answers an order. a: errno, b: the step.
  EVENT_EXITED,   // a: the exit code, or minus the signal. b: whether it left nothing behind.
  EVENT_ENDED,    // a: how many processes were killed, b: whether the latch was the reason.
};

enum step { STEP_SYSTEM, STEP_FOLDER, STEP_PROGRAM, STEP_LATCH, STEP_SANDBOX };

// Small enough that the kernel never splits one, so several processes can share the socket.
struct event {
  int32_t kind, id, a, b;
};

// For a warden: waits until there is room.
void event_write(struct event event);

// For the keeper, which must go on watching the latch while main is frozen.
void event_queue(struct event event);

// Sends what fits, and tells whether any are left.
bool events_flush(void);
