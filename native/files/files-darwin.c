#include <copyfile.h>
#include <stdio.h>

#include "files.h"

int copy_attributes(int from, int to) { return fcopyfile(from, to, NULL, COPYFILE_ACL | COPYFILE_XATTR); }

int rename_exclusive(const char *from, const char *to) { return renamex_np(from, to, RENAME_EXCL); }
