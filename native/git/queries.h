// What the guard's scripts cannot do quickly in bash. Paths come and go with a NUL after each, and are
// relative to `top`, which is the root of the work tree.
#pragma once
#include <stdbool.h>

bool has_hidden_paths(void);

// Copies the paths that git cannot change from standard input, each after "h" if hidden and "p" if not.
int print_refused(const char *top);

// Reads `git ls-files -z -t`, and prints the hidden paths that have one of these tags.
int print_hidden(const char *top, const char *tags);

// Prints a word that changes whenever this index or the list of hidden paths does.
int print_stamp(const char *index);

// Whether private-index.bash has found no hidden file in the present index of the working folder's repository.
bool is_known_to_track_nothing_hidden(void);
