// Drawbridge's files, found from the home folder alone.
#pragma once
#include <stdbool.h>

// The path of ~/.drawbridge/NAME, newly allocated.
char *data_path(const char *name);

// A non-blocking connection to the socket NAME in FOLDER, or -1.
int dial(const char *folder, const char *name);

bool is_disabled(void);

// Whether the app's main process exists, even if its bridge is not listening.
bool is_app_running(void);

// Asks the app to check that its bridge is not frozen.
void knock(void);
