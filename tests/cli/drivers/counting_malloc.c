/* Preloaded, it ends each line of `puts` with the number of allocations so far. It leaves out the
 * threads that CUDA's driver starts for itself, one of which allocates by the clock. */
#define _GNU_SOURCE /* NOLINT: the C library reads it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): they are glibc's. */
void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_realloc(void* old, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

static atomic_long allocations;
static _Thread_local long weight = 1;

void* malloc(size_t bytes) { return allocations += weight, __libc_malloc(bytes); }
void* calloc(size_t count, size_t bytes) {
  return allocations += weight, __libc_calloc(count, bytes);
}
void* realloc(void* old, size_t bytes) { return allocations += weight, __libc_realloc(old, bytes); }
void* aligned_alloc(size_t alignment, size_t bytes) {
  return allocations += weight, __libc_memalign(alignment, bytes);
}

typedef void* (*Routine)(void*);
typedef struct {
  Routine routine;
  void* argument;
} Start;

static void* run_uncounted(void* start) {
  weight = 0;
  return ((Start*)start)->routine(((Start*)start)->argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, Routine routine,
                   void* argument) {
  int (*create)(pthread_t*, const pthread_attr_t*, Routine, void*) =
      dlsym(RTLD_NEXT, "pthread_create");
  Dl_info owner;
  if (dladdr(routine, &owner) == 0 || strstr(owner.dli_fname, "libcuda.so") == NULL)
    return create(thread, attributes, routine, argument);
  Start* const start = __libc_malloc(sizeof *start);
  *start = (Start){routine, argument};
  return create(thread, attributes, run_uncounted, start);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int puts(const char* line) {
  /* The first output allocates its buffer. */
  printf("%s after ", line);
  return printf("%ld\n", allocations);
}
