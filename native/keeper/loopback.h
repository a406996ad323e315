// Sockets in the network that this keeper sees, which in a Linux sandbox may be a private one.
#pragma once
#include <stdint.h>
#include <sys/types.h>

// This and the next give a descriptor, or -1 and errno.
int loopback_connect(uint16_t port);

// A new socket, which stays in this network whoever uses it. `kind` is the value of ORDER_SOCKET.
int loopback_socket(uint32_t kind);

// The child of this keeper below which a process has the socket with that inode open, or 0. It reads /proc.
pid_t loopback_holder(uint32_t inode);
