/* Preloaded, it ends each line of `puts` with the number of allocations so far, on any thread. */
#include <stdatomic.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): they are glibc's. */
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* old, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

static atomic_long allocations;

void* malloc(size_t bytes) { return ++allocations, __libc_malloc(bytes); }
void* calloc(size_t count, size_t bytes) { return ++allocations, __libc_calloc(count, bytes); }
void* realloc(void* old, size_t bytes) { return ++allocations, __libc_realloc(old, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) {
  return ++allocations, __libc_memalign(alignment, bytes);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int puts(const char* line) {
  /* The first output allocates its buffer. */
  printf("%s after ", line);
  return printf("%ld\n", allocations);
}
