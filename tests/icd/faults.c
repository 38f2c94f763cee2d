/* Finding the faults that apply, and acting out those that have a place. */
#include "driver.h"

#include <fcntl.h>
#include <time.h>

static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;

void take_driver_lock(void) {
    pthread_mutex_lock(&driver_lock);
    pthread_mutex_unlock(&driver_lock);
}

const struct setting *fault(const char *key, const Device *device) {
    return find_setting(settings, key, device->index);
}

bool kernel_fault(const char *key, const Device *device, const char *kernel_name) {
    for (const struct setting *each = settings; (each = find_setting(each, key, device->index)); each = each->next)
        if (!strncmp(kernel_name, each->text, each->text_size)) return true;
    return false;
}

bool mishandles(const char *what, const void *object) {
    return kernel_fault("mishandle", ((const Object *)object)->device, what);
}

void append_text(const char *suffix, const char *text) {
    char *path = log_path(suffix);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
    dprintf(file, "%s\n", text);
    close(file);
    free(path);
}

void append_line(const char *suffix, int number) {
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    append_text(suffix, text);
}

static void sleep_milliseconds(uint64_t milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left)) continue;
}

static void chatter(size_t bytes) {
    char block[4096];
    for (size_t i = 0; i < sizeof block; i++) block[i] = "driver chatter.\n"[i % 16];
    for (size_t length; bytes; bytes -= length) {
        length = bytes < sizeof block ? bytes : sizeof block;
        fwrite(block, 1, length, stdout);
        fwrite(block, 1, length, stderr);
    }
    fflush(stdout);
}

static void leave_grandchild(void) {
    int grandchild = start_grandchild();
    append_line("pids", getpid());
    append_line("pids", grandchild);
}

static bool is(const struct setting *action, const char *key) { return !strcmp(action->key, key); }

static _Noreturn void never_return(const struct setting *action) {
    if (is(action, "hang-locked")) pthread_mutex_lock(&driver_lock);
    dprintf(STDERR_FILENO, "%s: about to %s\n", driver_name, action->text);
    if (is(action, "exit")) exit(0);
    if (strncmp(action->key, "hang", 4) && !is(action, "stubborn")) forgo_core_dump();
    if (is(action, "overflow")) overflow_stack();
    if (is(action, "trap")) __builtin_trap();
    if (is(action, "abort")) abort();
    if (is(action, "crash")) {
        volatile int *volatile nowhere = NULL;
        *nowhere = 0;
    }
    while (is(action, "spin")) continue;
    if (is(action, "stubborn")) leave_grandchild();
    for (;;) sleep(GRANDCHILD_SECONDS);
}

static int act(const char *place, const Device *device, uint32_t query, const char *source) {
    take_driver_lock();
    for (const struct setting *action = settings; action; action = action->next) {
        if (strcmp(action->place, place)) continue;
        if (action->device != ANY && action->device != device->index) continue;
        if (action->second != (uint64_t)ANY && action->second != query) continue;
        if (source && !strstr(source, action->text + strlen(action->text) + 1)) continue;
        if (is(action, "error")) return (int)action->first;
        if (is(action, "huge")) return HUGE_REPLY;
        if (is(action, "sleep")) sleep_milliseconds(action->first);
        else if (is(action, "chatter")) chatter(action->first);
        else if (is(action, "recover")) touch_bad_address();
        else never_return(action);
    }
    return SUCCESS;
}

int inject_query(const char *place, const Device *device, uint32_t query) { return act(place, device, query, NULL); }

int inject(const char *place, const Device *device) { return act(place, device, 0, NULL); }

int inject_for_source(const Device *device, const char *source) { return act("source", device, 0, source); }

static bool is_rival(const char *library) {
    return strcmp(library, own_library()) && find_setting(read_settings(library), "clash", ANY);
}

void abort_on_clash(void) {
    if (find_setting(settings, "clash", ANY) && any_loaded_library(is_rival))
        never_return(&(struct setting){.key = "abort", .text = "abort at load"});
}
