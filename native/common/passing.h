// Bytes with descriptors attached, over a Unix socket. Neither call blocks.
#pragma once
#include <stddef.h>
#include <sys/types.h>

#define MOST_PASSED 16

ssize_t passing_send(int socket, const void *bytes, size_t length, const int *descriptors, size_t count);

// `descriptors` has room for MOST_PASSED. They arrive close-on-exec.
ssize_t passing_receive(int socket, void *bytes, size_t room, int *descriptors, size_t *count);
