// What the git guard asks of the system.
#pragma once
#include <stdbool.h>

// The real path of this program.
const char *platform_own_path(void);

// The folder that holds this program under the name `git`, and its scripts.
const char *platform_guard_folder(void);

// Where the system's git can be found if this program is mounted over it, or NULL.
const char *platform_covered_git(void);

// The file that lists the sandbox's hidden paths.
const char *platform_hidden_list(void);

// Whether the sandbox keeps git from making, replacing or removing the file at this absolute path.
bool platform_refuses_change(const char *path);
