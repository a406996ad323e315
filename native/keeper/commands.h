// The commands that a keeper has started and whose processes have not all ended.
#pragma once
#include "orders.h"
#include <stdbool.h>

void commands_spawn(const struct order *order, const int *descriptors);

void commands_kill(uint32_t id);

void commands_kill_for_latch(void);

// Reaps, goes on with any killing, and reports what has ended. Gives the milliseconds until it is
// due again, or -1.
int commands_tend(void);
