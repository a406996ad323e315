#include "passing.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#ifndef MSG_CMSG_CLOEXEC
#define MSG_CMSG_CLOEXEC 0
#endif

union attachment {
  struct cmsghdr header;
  char room[sizeof(struct cmsghdr) + MOST_PASSED * sizeof(int)];
};

ssize_t passing_send(int socket, const void *bytes, size_t length, const int *descriptors, size_t count) {
  if (count > MOST_PASSED) return errno = EINVAL, -1;
  union attachment attachment = {0};
  struct iovec data = {(void *)bytes, length};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  if (count > 0) {
    message.msg_control = &attachment;
    message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    attachment.header.cmsg_len = CMSG_LEN(count * sizeof(int));
    attachment.header.cmsg_level = SOL_SOCKET;
    attachment.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&attachment.header), descriptors, count * sizeof(int));
  }
  return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t passing_receive(int socket, void *bytes, size_t room, int *descriptors, size_t *count) {
  union attachment attachment;
  struct iovec data = {bytes, room};
  struct msghdr message = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &attachment, .msg_controllen = sizeof attachment};
  *count = 0;
  ssize_t length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  struct cmsghdr *header = length > 0 ? CMSG_FIRSTHDR(&message) : NULL;
  if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) return length;
  if (message.msg_flags & MSG_CTRUNC) return errno = EMFILE, -1;
  *count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
  memcpy(descriptors, CMSG_DATA(header), *count * sizeof(int));
  if (!MSG_CMSG_CLOEXEC)
    for (size_t i = 0; i < *count; i++) fcntl(descriptors[i], F_SETFD, FD_CLOEXEC);
  return length;
}
