// aggr itself, on a system that misbehaves as the environment says:
//
//   FAULTY_IO=1          most reads and writes are interrupted, would block, or move only a few bytes
//   FAULTY_READ=N        reads fail with EIO once N bytes have been read
//   FAULTY_ALLOCATION=N  the Nth allocation fails, and with N+ all later ones too; the file ./failed shows that one did
//   FAULTY_THREADS=1     no thread can be started
#include "aggr.c" // NOLINT(bugprone-suspicious-include)

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static atomic_ulong io_calls, bytes_read;

// False if the call is to fail. A single byte is a signal handler's knock, which could not be interrupted.
static bool meddle(size_t *size, bool may_block) {
    if (*size <= 1 || !getenv("FAULTY_IO"))
        return true;
    unsigned long call = io_calls++;
    *size = LESSER(*size, 1 + call % 23);
    errno = call % 3 == 1 && may_block ? EAGAIN : EINTR;
    return call % 3 == 2;
}

static ssize_t count_read(ssize_t got) {
    const char *limit = getenv("FAULTY_READ");
    if (!limit || got <= 0 || atomic_fetch_add(&bytes_read, (size_t)got) + (size_t)got <= strtoul(limit, NULL, 10))
        return got;
    errno = EIO;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t read(int fd, void *data, size_t size) {
    return meddle(&size, true) ? count_read(REAL(read)(fd, data, size)) : -1;
}

ssize_t pread(int fd, void *data, size_t size, off_t offset) {
    return meddle(&size, false) ? count_read(REAL(pread)(fd, data, size, offset)) : -1;
}

ssize_t write(int fd, const void *data, size_t size) {
    return meddle(&size, true) ? REAL(write)(fd, data, size) : -1;
}

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

// A sanitizer must have these calls to itself, and only glibc has a second name for its allocator.
#if defined __GLIBC__ && !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ &&                              \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_ulong allocations;

static bool allocation_fails(void) {
    char *setting = getenv("FAULTY_ALLOCATION");
    if (!setting)
        return false;
    unsigned long number = ++allocations, first = strtoul(setting, &setting, 10);
    if (number < first || (number > first && *setting != '+'))
        return false;
    close(creat("failed", 0600));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return allocation_fails() ? NULL : __libc_realloc(memory, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    return getenv("FAULTY_THREADS") ? EAGAIN : REAL(pthread_create)(thread, attributes, start, argument);
}
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
