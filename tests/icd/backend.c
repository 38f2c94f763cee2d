/* The real driver that holds memory and runs kernels, loaded at first need. */
#include "driver.h"

#include <dlfcn.h>

struct backend backend;

static const char *open_backend(void) {
    const struct setting *path = find_setting(settings, "backend", ANY);
    if (!path) return "none was given to install()";
    void *library = dlopen(path->text, RTLD_NOW);
    void *(*find_extension)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    if (!find_extension) return dlerror();
    int (*get_platforms)(uint32_t, Object **, uint32_t *) = find_extension("clIcdGetPlatformIDsKHR");
    Object *platform;
    if (!get_platforms || get_platforms(1, &platform, NULL)) return "it has no platform";
    backend.dispatch = platform->dispatch;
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
