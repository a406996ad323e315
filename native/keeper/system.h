// What differs between operating systems.
#pragma once
#include <stdbool.h>

// What keepers and wardens are called in the process table.
#ifdef __linux__
#define KEEPER_NAME "drawbridge-keep"
#define ADOPTS_ORPHANS true
#else
#define KEEPER_NAME "keeper"
#define ADOPTS_ORPHANS false
#endif

// Keeps the user's other processes from this one's memory and descriptors. Forks inherit it.
void system_shield(void);

void system_adopt_orphans(void);

void system_close_from(int first);

// Gives a descriptor that is readable once the folder's entries have changed, or -1.
// `watch` is what the last call gave, which this one empties or replaces.
int system_watch(int watch, const char *folder);

enum { RESTRICTED_SCOPES = 1, RESTRICTED_CALLS = 2 };

// Takes from this process and its descendants what the sandbox's mounts cannot. Gives RESTRICTED_ flags.
int system_restrict(void);

// A descriptor for this process's view of the file system, or -1.
int system_namespace(void);

// The program `keeper guard`: adds protective mounts to a sandbox that is running.
int system_guard(void);

// The program `keeper terminal`: gives the terminal on descriptor 4 a name in that sandbox's /dev.
int system_name_terminal(void);

// The program `keeper peek PID`, for the sandbox's self-test: whether it can read that process's
// arguments and environment.
bool system_can_peek(int pid);
