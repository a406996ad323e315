// The program `layers`, which main/core/confinement/toolchains/layers.ts runs. Only Linux has layers.
#ifdef __linux__
#include "layers-linux.h"
#include <string.h>

int main(int argc, char **argv) { return layers_mount(argc > 1 && !strcmp(argv[1], "join")); }
#else
int main(void) { return 1; }
#endif
