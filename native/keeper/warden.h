// A warden is the parent of one command. It adopts whatever the command leaves behind, so that its own
// exit is the kernel's word that all of it has ended.
#pragma once
#include "orders.h"

// The read end of a pipe that only the keeper can write to: it is readable once the keeper is gone.
#define LIFELINE 4

_Noreturn void warden_run(const struct order *order, const int *descriptors);
