// The relay's subcommands. Each returns the exit code.
#pragma once

#define MOST_MESSAGE_BYTES (16 * 1024 * 1024)

// `run_folder` holds an agent run's own socket, and is NULL for any other client.
int run_connect(const char *run_folder);
int run_disable(void);
int run_browser(void);
