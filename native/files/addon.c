// The two file operations that Node lacks. Each returns 0, or errno.
#include <errno.h>
#include <limits.h>
#include <node_api.h>

#include "files.h"

static napi_value outcome(napi_env env, int error) {
  napi_value value = NULL;
  napi_create_int32(env, error, &value);
  return value;
}

// copyAttributes(fromDescriptor, toDescriptor)
static napi_value js_copy_attributes(napi_env env, napi_callback_info info) {
  size_t count = 2;
  napi_value args[2];
  int from, to;
  if (napi_get_cb_info(env, info, &count, args, NULL, NULL) != napi_ok ||
      napi_get_value_int32(env, args[0], &from) != napi_ok ||
      napi_get_value_int32(env, args[1], &to) != napi_ok)
    return outcome(env, EINVAL);
  return outcome(env, copy_attributes(from, to) == 0 ? 0 : errno);
}

// renameExclusive(fromPath, toPath)
static napi_value js_rename_exclusive(napi_env env, napi_callback_info info) {
  size_t count = 2;
  napi_value args[2];
  char paths[2][PATH_MAX];
  if (napi_get_cb_info(env, info, &count, args, NULL, NULL) != napi_ok) return outcome(env, EINVAL);
  for (int i = 0; i < 2; i++) {
    size_t length;
    if (napi_get_value_string_utf8(env, args[i], NULL, 0, &length) != napi_ok) return outcome(env, EINVAL);
    if (length >= PATH_MAX) return outcome(env, ENAMETOOLONG);
    napi_get_value_string_utf8(env, args[i], paths[i], PATH_MAX, NULL);
  }
  return outcome(env, rename_exclusive(paths[0], paths[1]) == 0 ? 0 : errno);
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "copyAttributes", .method = js_copy_attributes},
      {.utf8name = "renameExclusive", .method = js_rename_exclusive},
  };
  napi_define_properties(env, exports, 2, functions);
  return exports;
}
