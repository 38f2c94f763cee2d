/* What differs between systems. Each has a file in systems/. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { GRANDCHILD_SECONDS = 120 };

/* Text that is written through a stream. */
struct text {
    FILE *stream;
    char *bytes;
    size_t size;
};

/* An entry point, and its place in a dispatch table. */
struct slot {
    const char *name;
    int number;
};

#pragma GCC visibility push(hidden)
const char *own_library(void);
/* The path of a log that tests read. The caller frees it. */
char *log_path(const char *suffix);
bool any_loaded_library(bool (*matches)(const char *path));
/* Opens a real driver, and fills these slots of `dispatch`. Returns NULL, or what went wrong. */
const char *open_real_platform(const char *library, const struct slot *slots, void **dispatch, void **platform);
void open_text(struct text *text);
/* Returns what was written, which the caller frees. */
char *close_text(struct text *text);
uint64_t random_number(void);
/* Until that many nanoseconds of CLOCK_MONOTONIC. */
void sleep_until(uint64_t moment);
/* A bit for each of the first 31 processors on which this thread may run. */
int allowed_processors(void);
void forgo_core_dump(void);
/* Starts a process that keeps the inherited pipes and ignores requests to end, and returns its id. */
int start_grandchild(void);
void overflow_stack(void);
/* Reads an address that cannot be read, and carries on. */
void touch_bad_address(void);
#ifdef _WIN32
int dprintf(int descriptor, const char *format, ...);
#endif
#pragma GCC visibility pop
