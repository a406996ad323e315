// Just enough JSON to route a message: it finds values in place, and never allocates.
#pragma once
#include <stdbool.h>
#include <stddef.h>

#define JSON_MOST_DEPTH 200

// A value's text. `start` is NULL where there is no such value.
typedef struct {
  const char *start;
  size_t length;
} Json;

// Whether the text is exactly one value, nested at most JSON_MOST_DEPTH deep.
bool json_is_valid(Json text);

// An object's member. Of several with one key it gives the last, as JSON.parse does. In a text
// that breaks off, it finds the members before the break.
Json json_member(Json object, const char *key);

// An object's member, given only the end of the object's text.
Json json_member_in_tail(Json tail, const char *key);

// Whether the value is a string that reads as `text`, however it is escaped.
bool json_is(Json value, const char *text);

// Whether the value can be a request's id: a string or a number.
bool json_is_id(Json value);

// Whether two ids are the same, however each is spelled.
bool json_same_id(Json a, Json b);
