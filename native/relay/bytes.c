#include "bytes.h"
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define READ_SIZE (64 * 1024)
#define KEPT_CAPACITY (1024 * 1024)

void *checked(void *allocation) {
  if (allocation) return allocation;
  fputs("drawbridge: out of memory\n", stderr);
  exit(1);
}

static void make_room(Bytes *bytes, size_t more) {
  if (bytes->memory && bytes->start != bytes->memory) {
    if ((size_t)(bytes->start - bytes->memory) + bytes->length + more <= bytes->capacity) return;
    memmove(bytes->memory, bytes->start, bytes->length);
  }
  if (!bytes->memory || bytes->length + more > bytes->capacity) {
    bytes->capacity = 2 * bytes->length + more + 1;
    bytes->memory = checked(realloc(bytes->memory, bytes->capacity));
  }
  bytes->start = bytes->memory;
}

void bytes_add(Bytes *bytes, const void *data, size_t length) {
  make_room(bytes, length);
  memcpy(bytes->start + bytes->length, data, length);
  bytes->length += length;
}

void bytes_add_text(Bytes *bytes, const char *text) { bytes_add(bytes, text, strlen(text)); }

void bytes_free(Bytes *bytes) {
  free(bytes->memory);
  *bytes = (Bytes){0};
}

void bytes_drop(Bytes *bytes, size_t length) {
  bytes->length -= length;
  bytes->start = bytes->length ? bytes->start + length : bytes->memory;
  bytes->searched = 0;
  if (!bytes->length && bytes->capacity > KEPT_CAPACITY) bytes_free(bytes);
}

size_t bytes_line(Bytes *bytes) {
  if (bytes->searched == bytes->length) return 0;
  char *end = memchr(bytes->start + bytes->searched, '\n', bytes->length - bytes->searched);
  if (!end) bytes->searched = bytes->length;
  return end ? end + 1 - bytes->start : 0;
}

ssize_t bytes_read(Bytes *bytes, int descriptor) {
  make_room(bytes, READ_SIZE);
  ssize_t count = read(descriptor, bytes->start + bytes->length, READ_SIZE);
  if (count > 0) bytes->length += count;
  return count;
}

size_t bytes_send(Bytes *bytes, int descriptor) {
  ssize_t count = bytes->length ? write(descriptor, bytes->start, bytes->length) : 0;
  if (count <= 0) return 0;
  bytes_drop(bytes, count);
  return count;
}

bool is_end(ssize_t result) { return result == 0 || (result < 0 && errno != EAGAIN && errno != EINTR); }

void print_bytes(const void *data, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = write(STDOUT_FILENO, (const char *)data + done, length - done);
    if (is_end(count)) exit(0);
    if (count > 0) done += count;
    else poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, -1);
  }
}

int64_t now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}
