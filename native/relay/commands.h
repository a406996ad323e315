// The relay's subcommands. Each returns the exit code.
#pragma once

#define MOST_MESSAGE_BYTES (16 * 1024 * 1024)

// `run_folder` holds an agent run's own socket, and is NULL for any other client.
int run_connect(const char *run_folder);
int run_disable(void);
int run_browser(void);
// `run`, `ps` and `attach`, with the whole command line.
int run_in_app(int count, char **words);
// The words are f or b for the foreground, the umask, more of PATH, the program's path, its real path, and its argv.
int run_lead(char **words);
