// What main needs of the kernel and Node does not offer: pipes, socket pairs, passing descriptors,
// the process table, a terminal's mode, and _exit. A call that fails gives a negative errno. Typed in main/lib/descriptors.ts.
#include "passing.h"
#include "process-table.h"
#include <errno.h>
#include <fcntl.h>
#include <node_api.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#define ARGUMENTS(count)                                                                                     \
  napi_value args[count];                                                                                    \
  napi_get_cb_info(env, info, &(size_t){count}, args, NULL, NULL)

static int int_of(napi_env env, napi_value value) {
  int32_t number = -1;
  napi_get_value_int32(env, value, &number);
  return number;
}

static napi_value number(napi_env env, int value) {
  napi_value result;
  napi_create_int32(env, value, &result);
  return result;
}

static napi_value pair(napi_env env, int outcome, int ends[2]) {
  if (outcome < 0) return number(env, -errno);
  napi_value result;
  napi_create_array_with_length(env, 2, &result);
  for (int i = 0; i < 2; i++) {
#ifndef __linux__
    fcntl(ends[i], F_SETFD, FD_CLOEXEC);
#endif
    napi_set_element(env, result, i, number(env, ends[i]));
  }
  return result;
}

static napi_value make_pipe(napi_env env, napi_callback_info info) {
  (void)info;
  int ends[2];
#ifdef __linux__
  return pair(env, pipe2(ends, O_CLOEXEC), ends);
#else
  return pair(env, pipe(ends), ends);
#endif
}

static napi_value widen_pipe(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
#ifdef F_SETPIPE_SZ
  fcntl(int_of(env, args[0]), F_SETPIPE_SZ, int_of(env, args[1]));
#endif
  return NULL;
}

static napi_value make_socket_pair(napi_env env, napi_callback_info info) {
  (void)info;
  int ends[2];
#ifdef __linux__
  return pair(env, socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), ends);
#else
  return pair(env, socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ends);
#endif
}

static napi_value duplicate(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  int copy = fcntl(int_of(env, args[0]), F_DUPFD_CLOEXEC, 0);
  return number(env, copy < 0 ? -errno : copy);
}

static napi_value send_bytes(napi_env env, napi_callback_info info) {
  ARGUMENTS(3);
  void *bytes;
  size_t length;
  uint32_t count;
  int descriptors[MOST_PASSED];
  if (napi_get_buffer_info(env, args[1], &bytes, &length) != napi_ok ||
      napi_get_array_length(env, args[2], &count) != napi_ok || count > MOST_PASSED)
    return number(env, -EINVAL);
  for (uint32_t i = 0; i < count; i++) {
    napi_value element;
    napi_get_element(env, args[2], i, &element);
    descriptors[i] = int_of(env, element);
  }
  ssize_t sent = passing_send(int_of(env, args[0]), bytes, length, descriptors, count);
  return number(env, sent < 0 ? -errno : (int)sent);
}

static napi_value receive_descriptor(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  char byte;
  int descriptors[MOST_PASSED];
  size_t count;
  if (passing_receive(int_of(env, args[0]), &byte, 1, descriptors, &count) < 0) return number(env, -errno);
  while (count > 1) close(descriptors[--count]);
  return number(env, count == 1 ? descriptors[0] : -EBADMSG);
}

static napi_value parent_of(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct process_row row;
  return number(env, process_row_read(int_of(env, args[0]), &row) ? row.parent : -ESRCH);
}

static napi_value descendants_of(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  pid_t root = int_of(env, args[0]);
  struct process_table table = process_table_read();
  if (!table.is_whole) return free(table.rows), number(env, -EIO);
  napi_value list, entry, name;
  napi_create_array(env, &list);
  for (size_t i = 0, found = 0; i < table.count; i++) {
    const struct process_row *row = &table.rows[i];
    if (row->is_zombie || !process_branch(table, row, root)) continue;
    napi_create_object(env, &entry);
    napi_create_string_utf8(env, row->name, NAPI_AUTO_LENGTH, &name);
    napi_set_named_property(env, entry, "pid", number(env, row->pid));
    napi_set_named_property(env, entry, "name", name);
    napi_set_element(env, list, found++, entry);
  }
  free(table.rows);
  return list;
}

static napi_value input_mode_of(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct termios settings;
  if (tcgetattr(int_of(env, args[0]), &settings) < 0) return number(env, -errno);
  return number(env, settings.c_lflag & ECHO ? 0 : settings.c_lflag & ICANON ? 1 : 2);
}

static napi_value exit_at_once(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  _exit(int_of(env, args[0]));
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "pipe", .method = make_pipe},
      {.utf8name = "widenPipe", .method = widen_pipe},
      {.utf8name = "socketPair", .method = make_socket_pair},
      {.utf8name = "duplicate", .method = duplicate},
      {.utf8name = "send", .method = send_bytes},
      {.utf8name = "receive", .method = receive_descriptor},
      {.utf8name = "parentOf", .method = parent_of},
      {.utf8name = "descendantsOf", .method = descendants_of},
      {.utf8name = "inputModeOf", .method = input_mode_of},
      {.utf8name = "exit", .method = exit_at_once},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
