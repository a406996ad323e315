// Sockets on the loopback that this keeper sees, which in a sandbox without network is a private one.
// Both give a descriptor, or -1 and errno.
#pragma once
#include <stdint.h>

int loopback_connect(uint16_t port);

int loopback_listen(uint16_t port);
