// The static expat and libarchive call arc4random_buf, which glibc has only since 2.36. A portable build
// links this one instead, so that its programs also start on Ubuntu 22.04 and RHEL 9.
#include <stdlib.h>
#include <unistd.h>

#define MAX_ENTROPY_BYTES 256

// The headers of an older glibc do not declare it.
void arc4random_buf(void *buffer, size_t size); // NOLINT(readability-redundant-declaration)

void arc4random_buf(void *buffer, size_t size) {
  for (size_t done = 0; done < size; done += MAX_ENTROPY_BYTES) {
    size_t left = size - done;
    // The function has no way to report an error, so glibc's own ends the process too.
    if (getentropy((char *)buffer + done, left < MAX_ENTROPY_BYTES ? left : MAX_ENTROPY_BYTES) != 0) abort();
  }
}
