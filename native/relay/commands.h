// The relay's subcommands. Each returns the exit code.
#pragma once
#include <stdbool.h>

#define MOST_MESSAGE_BYTES (16 * 1024 * 1024)

int run_connect(bool inside_run);
int run_disable(void);
int run_browser(void);
