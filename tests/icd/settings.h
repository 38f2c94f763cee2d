/* The file that the Python side writes beside each copy of a library. */
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "system.h"

enum { ANY = -1 };

struct setting {
    char key[32];
    char place[32];
    int device;
    uint64_t first, second;
    char *text;
    size_t text_size;
    struct setting *next;
};

/* Several copies share a process, and none may bind to another's symbols. */
#pragma GCC visibility push(hidden)
char *file_beside(const char *library, const char *suffix);
struct setting *read_settings(const char *library);
const struct setting *find_setting(const struct setting *list, const char *key, int device);
#pragma GCC visibility pop
