// Both return 0, or -1 with errno set.
#pragma once

// Gives one open file the extended attributes and the access control list of another.
int copy_attributes(int from, int to);

// Renames, unless `to` exists.
int rename_exclusive(const char *from, const char *to);
