// The kill switch's latch, which the outer keeper obeys without main.
#pragma once
#include <stdbool.h>

void latch_watch(const char *folder, const char *path);

// Readable when the latch may have changed, or -1.
int latch_descriptor(void);

// Whether the folder cannot be watched, so that the latch has to be checked by the clock.
bool latch_is_unwatched(void);

// Tells whether the latch is there, and kills every command if it has just appeared.
bool latch_check(void);
