/* What the driver's files share. The docstring of __init__.py says how the driver behaves. */
#pragma once
#include "settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "opencl.h"

/* OpenCL fixes the signatures, and most entry points need only part of theirs. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC visibility push(hidden)

enum { MAX_ARGUMENTS = 64 };

struct object {
    void **dispatch; /* The loader expects this first. */
    atomic_uint references;
    void *parent;
    Device *device; /* Whose faults apply: where a context has several devices, the first. */
    int (*destroy)(void *self);
};

struct device {
    Object object;
    int index;
    struct setting *replies;
};

struct context {
    Object object;
    void *real_queue;
    atomic_uint awaited_user_events;
    uint32_t device_count;
    Device *devices[];
};

struct queue {
    Object object;
    uint64_t properties;
};

struct memory {
    Object object;
    void *real;
    uint64_t flags;
    bool is_sampler;     /* Samplers share this type, since a kernel's arguments may be either. */
    size_t size;         /* Zero unless it is a whole buffer, which keeps the faults of buffers away. */
    char *aliased_bytes; /* What both ranges of an `alias` held after the last command. */
    Memory *next;
};

struct program {
    Object object;
    char *source, *options;
    int build_status;
    const char *own_log;
    void *real;
    void *real_halved; /* For `short-kernel`. */
};

struct command {
    Queue *queue;
    enum command_type type;
    Memory *memories[MAX_ARGUMENTS];
    size_t throttled_bytes;
    bool idle;
    void *real_queue;
    uint64_t start;
    int status;
};

#define DECLARE(slot, version, result, name, ...) result name(__VA_ARGS__);
ENTRY_POINTS(DECLARE)

/* platform.c */
extern const char *driver_name;
extern struct setting *settings;
uint64_t advertised(const Device *device, enum query query);

/* objects.c */
void **dispatch_table(bool opencl_1_1);
void *create(size_t size, void *parent, int (*destroy)(void *), int *error);
void *fail(int status, int *error);
int retain(void *object);
int release(void *object);
int reply(const void *bytes, size_t length, size_t capacity, void *value, size_t *size);
#define REPLY_BYTES(bytes, length) reply(bytes, length, capacity, value, size)
#define REPLY(type, number) REPLY_BYTES(&(type){number}, sizeof(type))
#define REPLY_TEXT(text) REPLY_BYTES(text, strlen(text) + 1)

/* faults.c */
enum { HUGE_REPLY = INT32_MAX };
void take_driver_lock(void);
int inject(const char *place, const Device *device);
int inject_query(const char *place, const Device *device, uint32_t query);
int inject_for_source(const Device *device, const char *source);
const struct setting *fault(const char *key, const Device *device);
bool kernel_fault(const char *key, const Device *device, const char *kernel_name);
bool mishandles(const char *what, const void *object);
void append_text(const char *suffix, const char *text);
void append_line(const char *suffix, int number);
void abort_on_clash(void);

/* backend.c */
struct backend {
    void *dispatch[SLOT_COUNT];
    void *device, *context;
};
extern struct backend backend;
bool load_backend(void);
void *real_queue(Context *context);
#define REAL(name) ((__typeof__(&name))backend.dispatch[SLOT_##name])
#define RELEASE_REAL(kind, real) ((real) ? ((int (*)(void *))backend.dispatch[SLOT_Release##kind])(real) : 0)

/* memory.c */
Memory *live_memory(const void *candidate);
Memory *newest_buffer(const Device *device, size_t larger_than);
Memory *wrap(Context *context, void *real, uint64_t flags, size_t size, int *error);
void peek(Memory *buffer, size_t offset, size_t length, void *bytes);
void poke(Memory *buffer, size_t offset, size_t length, const void *bytes);
void corrupt(Memory *buffer);

/* late.c */
bool has_vanished(const Device *device);
/* Counts a launch, acts out the faults that are due before it, and tells whether it is to do nothing. */
bool drops_launch(const Device *device, const char *kernel_name);
void after_launch(struct command *command, const char *kernel_name, size_t groups);
/* `host` is where a read went, and NULL for a write. */
void after_transfer(struct command *command, void *host);

/* chance.c */
bool strikes(const char *key, const char *command, const Queue *queue);
void flip_host_bit(void *bytes, size_t size);
void flip_buffer_bit(Memory *buffer, size_t offset, size_t size);
char *snapshot(Memory *buffer);
/* Flips a bit in one of the bytes that differ from the snapshot `before`, which it frees. */
void flip_changed_bit(Memory *buffer, char *before);

/* miscompile.c */
char *miscompiled_source(const Program *program);
char *miscompiled_options(const Program *program);

/* events.c */
bool begin(struct command *command, uint32_t wait_count, Event *const *wait_list);
int finish(struct command *command, Event **event);
#define FORWARD(command, name, ...) \
    if (begin(&command, WAIT_LIST)) command.status = REAL(name)(command.real_queue, __VA_ARGS__, NO_EVENTS)

#pragma GCC visibility pop
