// Measures sandboxes on a thread of Node's pool, and answers in JSON. Typed in main/core/limits/meter.ts.
#include "meter.h"
#include "process-table.h"
#include <limits.h>
#include <node_api.h>
#include <stdlib.h>

struct job {
  void (*print)(const struct job *job, FILE *out);
  // A folder's path, or process ids with spaces between them.
  char subject[4 * PATH_MAX];
  bool is_exact;
  char *answer;
  size_t length;
  napi_deferred deferred;
  napi_async_work work;
};

static void print_folder(const struct job *job, FILE *out) {
  fprintf(out, "%ju", (uintmax_t)folder_bytes(job->subject));
}

static void print_processes(const struct job *job, FILE *out) {
  struct process_table table = process_table_read();
  const char *separator = "";
  char *rest = (char *)job->subject;
  fputc('[', out);
  for (pid_t root; (root = strtol(rest, &rest, 10)) > 0;)
    for (const struct process_row *row = table.rows; row < table.rows + table.count; row++) {
      struct process_use use;
      if (!process_branch(table, row, root) || !process_use_read(row->pid, job->is_exact, &use)) continue;
      fprintf(out, "%s[%d,%d,%d,%d,%d,%ju,%ju", separator, root, row->pid, row->parent, use.inner_pid,
              use.tasks, (uintmax_t)use.memory_bytes, (uintmax_t)use.cpu_time);
      deleted_files_print(row->pid, out);
      fputc(']', out);
      separator = ",";
    }
  fputc(']', out);
  free(table.rows);
}

static void run(napi_env env, void *data) {
  (void)env;
  struct job *job = data;
  FILE *out = open_memstream(&job->answer, &job->length);
  if (!out) return;
  job->print(job, out);
  fclose(out);
}

static void answer(napi_env env, napi_status status, void *data) {
  (void)status;
  struct job *job = data;
  napi_value text;
  if (napi_create_string_utf8(env, job->answer ? job->answer : "", job->length, &text) == napi_ok)
    napi_resolve_deferred(env, job->deferred, text);
  napi_delete_async_work(env, job->work);
  free(job->answer);
  free(job);
}

static napi_value start(napi_env env, napi_callback_info info) {
  napi_value args[2], promise;
  void *print;
  struct job *job = calloc(1, sizeof *job);
  if (!job) return napi_throw_error(env, "ENOMEM", "There is no memory left for a measurement."), NULL;
  napi_get_cb_info(env, info, &(size_t){2}, args, NULL, &print);
  job->print = print;
  napi_get_value_string_utf8(env, args[0], job->subject, sizeof job->subject, NULL);
  napi_get_value_bool(env, args[1], &job->is_exact);
  napi_create_promise(env, &job->deferred, &promise);
  napi_create_async_work(env, NULL, args[0], run, answer, job, &job->work);
  napi_queue_async_work(env, job->work);
  return promise;
}

static napi_value cap_tasks(napi_env env, napi_callback_info info) {
  napi_value args[2], error;
  int32_t pid = -1, most = 0;
  napi_get_cb_info(env, info, &(size_t){2}, args, NULL, NULL);
  napi_get_value_int32(env, args[0], &pid);
  napi_get_value_int32(env, args[1], &most);
  napi_create_int32(env, tasks_cap(pid, most), &error);
  return error;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "processes", .method = start, .data = print_processes},
      {.utf8name = "folder", .method = start, .data = print_folder},
      {.utf8name = "capTasks", .method = cap_tasks},
  };
  napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
  return exports;
}
