// flock, which Node does not offer. Used by main/core/host/lock.ts.
#include <errno.h>
#include <node_api.h>
#include <sys/file.h>

// tryLock(descriptor) gives 0 once it has the exclusive lock, or errno. It never waits.
static napi_value try_lock(napi_env env, napi_callback_info info) {
  napi_value argument, result;
  int32_t descriptor = -1;
  napi_get_cb_info(env, info, &(size_t){1}, &argument, NULL, NULL);
  napi_get_value_int32(env, argument, &descriptor);
  napi_create_int32(env, flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno, &result);
  return result;
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor function = {.utf8name = "tryLock", .method = try_lock};
  napi_define_properties(env, exports, 1, &function);
  return exports;
}
