/* What all objects have in common: a dispatch table, a reference count, a way to answer queries. */
#include "driver.h"

static void unimplemented(void) {
    dprintf(STDERR_FILENO, "%s: called through a dispatch slot that this driver lacks\n", driver_name);
    abort();
}

static int succeed(void) {
    take_driver_lock();
    return SUCCESS;
}

static void *find_extension(Object *platform, const char *name) {
    take_driver_lock();
    return strcmp(name, "clCreateProgramWithILKHR") ? NULL : (void *)CreateProgramWithIL;
}

#define LIST(slot, version, result, name, ...) {slot, version, (void *)name},
#define LIST_SHARED(slot, version, name, implementation) {slot, version, (void *)implementation},
static const struct {
    int slot, version;
    void *function;
} entry_points[] = {ENTRY_POINTS(LIST) SHARED_ENTRY_POINTS(LIST_SHARED)};

void **dispatch_table(bool opencl_1_1) {
    void **table = calloc(SLOT_COUNT, sizeof *table);
    for (int slot = 0; slot < SLOT_COUNT; slot++) table[slot] = (void *)unimplemented;
    for (size_t i = 0; i < sizeof entry_points / sizeof *entry_points; i++)
        if (!opencl_1_1 || entry_points[i].version <= 11) table[entry_points[i].slot] = entry_points[i].function;
    return table;
}

void *fail(int status, int *error) {
    if (error) *error = status;
    return NULL;
}

void *create(size_t size, void *parent, int (*destroy)(void *), int *error) {
    const Object *inherited = parent;
    Object *object = calloc(1, size);
    *object = (Object){inherited->dispatch, 1, parent, inherited->device, destroy};
    retain(parent);
    if (error) *error = SUCCESS;
    return object;
}

int retain(void *handle) {
    take_driver_lock();
    ((Object *)handle)->references++;
    return SUCCESS;
}

int release(void *handle) {
    take_driver_lock();
    Object *object = handle;
    if (--object->references) return SUCCESS;
    int status = object->destroy ? object->destroy(object) : SUCCESS;
    int parent_status = release(object->parent);
    free(object);
    return status ? status : parent_status;
}

int reply(const void *bytes, size_t length, size_t capacity, void *value, size_t *size) {
    take_driver_lock();
    if (value && capacity < length) return INVALID_VALUE;
    if (value && length) memcpy(value, bytes, length);
    if (size) *size = length;
    return SUCCESS;
}
