#include "../settings.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

const char *own_library(void) {
    Dl_info info;
    dladdr((void *)own_library, &info);
    return info.dli_fname;
}

char *log_path(const char *suffix) { return file_beside(own_library(), suffix); }

static int visit(struct dl_phdr_info *library, size_t size, void *matches) {
    (void)size;
    return ((bool (*)(const char *))matches)(library->dlpi_name);
}

bool any_loaded_library(bool (*matches)(const char *path)) { return dl_iterate_phdr(visit, (void *)matches); }

const char *open_real_platform(const char *path, const struct slot *slots, void **dispatch, void **platform) {
    void *library = dlopen(path, RTLD_NOW);
    void *(*find_extension)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    if (!find_extension) return dlerror();
    int (*get_platforms)(uint32_t, void **, uint32_t *) = find_extension("clIcdGetPlatformIDsKHR");
    if (!get_platforms || get_platforms(1, platform, NULL)) return "it has no platform";
    for (; slots->name; slots++) dispatch[slots->number] = (*(void ***)*platform)[slots->number];
    return NULL;
}

void open_text(struct text *text) { text->stream = open_memstream(&text->bytes, &text->size); }

char *close_text(struct text *text) {
    fclose(text->stream);
    return text->bytes;
}

uint64_t random_number(void) {
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number) abort();
    return number;
}

void sleep_until(uint64_t moment) {
    struct timespec deadline = {moment / 1000000000, moment % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL)) continue;
}

int allowed_processors(void) {
    cpu_set_t set;
    int bits = 0;
    sched_getaffinity(0, sizeof set, &set);
    for (int number = 0; number < 31; number++) bits |= CPU_ISSET(number, &set) << number;
    return bits;
}

void forgo_core_dump(void) { prctl(PR_SET_DUMPABLE, 0); }

int start_grandchild(void) {
    signal(SIGTERM, SIG_IGN);
    pid_t grandchild = fork();
    if (grandchild) return grandchild;
    for (unsigned left = GRANDCHILD_SECONDS; left;) left = sleep(left);
    _exit(0);
}

static char recurse(volatile char *outer) {
    volatile char frame[1024] = {*outer};
    return frame[0] ? 0 : recurse(frame) + frame[1];
}

void overflow_stack(void) { recurse(&(char){0}); }

void touch_bad_address(void) { (void)!access((const char *)1, F_OK); }
