// A queue of bytes, and the reading and writing around it.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  char *memory, *start;
  size_t capacity, length;
  // How much of it is known to hold no line end.
  size_t searched;
} Bytes;

void bytes_add(Bytes *bytes, const void *data, size_t length);
void bytes_add_text(Bytes *bytes, const char *text);
void bytes_drop(Bytes *bytes, size_t length);
void bytes_free(Bytes *bytes);

// The length of the first line with its line end, or 0 while that line is incomplete.
size_t bytes_line(Bytes *bytes);

// Appends what one read gives, and returns what that read returned.
ssize_t bytes_read(Bytes *bytes, int descriptor);

// Sends and drops as much as a non-blocking descriptor takes, and returns how much that was.
size_t bytes_send(Bytes *bytes, int descriptor);

// Writes all of it to standard output. With nobody left to read that, the relay exits.
void print_bytes(const void *data, size_t length);

// Whether a read's result means that nothing more will come.
bool is_end(ssize_t result);

void *checked(void *allocation);

// A steady clock, for timeouts.
int64_t now_ms(void);
