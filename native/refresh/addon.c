// An overlay remembers which files its lower folder had and lacked, so it would miss what the user installs or
// trusts while a sandbox lives. Reconfiguring it, with no change, makes it forget. That can take a while after
// a large install, so it is done off the main thread. Typed in main/core/confinement/toolchains/layers.ts.
#include <node_api.h>
#include <stdlib.h>
#include <unistd.h>

struct job {
  napi_async_work work;
  napi_deferred deferred;
  uint32_t count;
  int32_t overlays[];
};

static void reconfigure(napi_env env, void *data) {
  (void)env;
  (void)data;
#ifdef __linux__
  enum { FSCONFIG = 431, RECONFIGURE = 7 };
  struct job *job = data;
  for (uint32_t i = 0; i < job->count; i++) syscall(FSCONFIG, job->overlays[i], RECONFIGURE, NULL, NULL, 0);
#endif
}

static void finish(napi_env env, napi_status status, void *data) {
  (void)status;
  struct job *job = data;
  napi_value nothing;
  napi_get_undefined(env, &nothing);
  napi_resolve_deferred(env, job->deferred, nothing);
  napi_delete_async_work(env, job->work);
  free(job);
}

static napi_value refresh(napi_env env, napi_callback_info info) {
  napi_value list, element, name, promise;
  uint32_t count = 0;
  napi_get_cb_info(env, info, &(size_t){1}, &list, NULL, NULL);
  napi_get_array_length(env, list, &count);
  struct job *job = calloc(1, sizeof *job + count * sizeof *job->overlays);
  if (!job) return napi_throw_error(env, NULL, "Out of memory."), NULL;
  for (; job->count < count; job->count++) {
    napi_get_element(env, list, job->count, &element);
    napi_get_value_int32(env, element, &job->overlays[job->count]);
  }
  napi_create_promise(env, &job->deferred, &promise);
  napi_create_string_utf8(env, "refresh", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, NULL, name, reconfigure, finish, job, &job->work);
  napi_queue_async_work(env, job->work);
  return promise;
}

NAPI_MODULE_INIT() {
  napi_define_properties(env, exports, 1, &(napi_property_descriptor){.utf8name = "refresh", .method = refresh});
  return exports;
}
