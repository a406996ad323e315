// For tests: included before each source, so that the keeper takes its macOS branches on Linux.
#include "../keeper/system.h"
#undef ADOPTS_ORPHANS
#define ADOPTS_ORPHANS false
