// ripgrep runs this on each file that is named like a document, so that one walk finds text and documents.
// A document's path goes to descriptor 3, for the confined reader. Any other file passes through to be searched.
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PATHS 3

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  char bytes[8192];
  size_t length = fread(bytes, 1, sizeof bytes, stdin);
  // Of the formats that are read, only PDF can start like text.
  bool is_document = memchr(bytes, 0, length) || memmem(bytes, length < 16 ? length : 16, "%PDF-", 5);
  bool is_utf16 = length >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
  // One write, with the closing NUL, because several of these run at once.
  if (is_document && !is_utf16) return write(PATHS, argv[1], strlen(argv[1]) + 1) < 0;
  for (; length > 0; length = fread(bytes, 1, sizeof bytes, stdin))
    if (fwrite(bytes, 1, length, stdout) < length) return 1;
  return 0;
}
