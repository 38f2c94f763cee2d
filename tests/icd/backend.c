/* The real driver that holds memory and runs kernels, loaded at first need. */
#include "driver.h"

struct backend backend;

#define SLOT(slot, version, result, name, ...) {"cl" #name, slot},
#define SHARED_SLOT(slot, version, name, implementation) {"cl" #name, slot},
static const struct slot slots[] = {ENTRY_POINTS(SLOT) SHARED_ENTRY_POINTS(SHARED_SLOT){NULL, 0}};

static const char *open_backend(void) {
    const struct setting *path = find_setting(settings, "backend", ANY);
    if (!path) return "none was given to install()";
    void *platform;
    const char *problem = open_real_platform(path->text, slots, backend.dispatch, &platform);
    if (problem) return problem;
    Device *device;
    if (REAL(GetDeviceIDs)(platform, TYPE_ALL, 1, &device, NULL)) return "it has no device";
    backend.device = device;
    backend.context = REAL(CreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    return backend.context ? NULL : "it gives no context";
}

static void open_or_complain(void) {
    const char *problem = open_backend();
    if (problem) dprintf(STDERR_FILENO, "%s: no backend: %s\n", driver_name, problem);
}

bool load_backend(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    take_driver_lock();
    pthread_once(&once, open_or_complain);
    return backend.context;
}

void *real_queue(Context *context) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!context->real_queue)
        context->real_queue = REAL(CreateCommandQueue)(backend.context, backend.device, 0, NULL);
    pthread_mutex_unlock(&lock);
    return context->real_queue;
}
