// A warden is the parent of one command. It adopts whatever the command leaves behind, so that its own
// exit is the kernel's word that all of it has ended. macOS has no such adoption, so there the warden goes
// by the process table, and does not exit while it cannot read that.
#pragma once
#include "events.h"
#include "orders.h"

// The read end of a pipe that only the keeper can write to: it is readable once the keeper is gone.
#define LIFELINE 4

// For a command that cannot start: tells its warden the step and errno, and exits.
_Noreturn void warden_give_up(int report, enum step step);

_Noreturn void warden_run(const struct order *order, const int *descriptors);
