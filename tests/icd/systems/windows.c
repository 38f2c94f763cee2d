/* For Wine. Kernels run on the host's PoCL, through Wine's own opencl.dll, so that they come from its cache. */
#define _CRT_RAND_S
#include "../settings.h"

#include <io.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <windows.h>

#include <psapi.h>

enum { LONGEST_PATH = 4096, MOST_LIBRARIES = 1024, MOST_PLATFORMS = 16, PLATFORM_NAME = 0x0902 };

const char *own_library(void) {
    static char path[LONGEST_PATH];
    HMODULE library;
    /* Pinned, or a loader that closes a driver would set off the faults meant for the process's exit. */
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    if (!path[0] && GetModuleHandleExA(flags, path, &library)) GetModuleFileNameA(library, path, sizeof path);
    return path;
}

/* Logs have the same names on every system. */
char *log_path(const char *suffix) {
    char *path;
    if (asprintf(&path, "%.*s.so.%s", (int)(strlen(own_library()) - strlen(".dll")), own_library(), suffix) < 0) abort();
    return path;
}

bool any_loaded_library(bool (*matches)(const char *path)) {
    HMODULE libraries[MOST_LIBRARIES];
    DWORD size = 0;
    char path[LONGEST_PATH];
    K32EnumProcessModules(GetCurrentProcess(), libraries, sizeof libraries, &size);
    for (size_t i = 0; i < size / sizeof *libraries; i++)
        if (GetModuleFileNameA(libraries[i], path, sizeof path) && matches(path)) return true;
    return false;
}

/* Wine's opencl.dll is no driver. It exports each function by name. */
const char *open_real_platform(const char *path, const struct slot *slots, void **dispatch, void **platform) {
    HMODULE library = LoadLibraryA(path);
    if (!library) return "it cannot be loaded";
    for (; slots->name; slots++) dispatch[slots->number] = (void *)GetProcAddress(library, slots->name);
    int (*list)(uint32_t, void **, uint32_t *) = (void *)GetProcAddress(library, "clGetPlatformIDs");
    int (*ask)(void *, uint32_t, size_t, void *, size_t *) = (void *)GetProcAddress(library, "clGetPlatformInfo");
    void *platforms[MOST_PLATFORMS];
    uint32_t count = 0;
    char name[LONGEST_PATH];
    list(MOST_PLATFORMS, platforms, &count);
    while (count--)
        if (!ask(*platform = platforms[count], PLATFORM_NAME, sizeof name, name, NULL) && strstr(name, "Portable"))
            return NULL;
    return "the host has no PoCL";
}

void open_text(struct text *text) {
    char *path = _tempnam(NULL, "text");
    char *own_path;
    if (asprintf(&own_path, "%s-%lu-%lu", path, GetCurrentProcessId(), GetCurrentThreadId()) < 0) abort();
    /* D: it is deleted when it is closed. */
    text->stream = fopen(own_path, "w+bD");
    free(own_path);
    free(path);
}

char *close_text(struct text *text) {
    text->size = ftell(text->stream);
    text->bytes = calloc(1, text->size + 1);
    rewind(text->stream);
    if (fread(text->bytes, 1, text->size, text->stream) != text->size) abort();
    fclose(text->stream);
    return text->bytes;
}

uint64_t random_number(void) {
    unsigned high, low;
    if (rand_s(&high) || rand_s(&low)) abort();
    return (uint64_t)high << 32 | low;
}

void sleep_until(uint64_t moment) {
    for (struct timespec now; !clock_gettime(CLOCK_MONOTONIC, &now);) {
        int64_t left = moment - (now.tv_sec * 1000000000ull + now.tv_nsec);
        if (left <= 0) return;
        Sleep(left / 1000000);
    }
}

int allowed_processors(void) { return 0; }

void forgo_core_dump(void) {}

int start_grandchild(void) {
    char command[LONGEST_PATH];
    char python[LONGEST_PATH / 2];
    GetModuleFileNameA(NULL, python, sizeof python);
    snprintf(command, sizeof command, "\"%s\" -IS -c \"import time; time.sleep(%d)\"", python, GRANDCHILD_SECONDS);
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, CREATE_NEW_PROCESS_GROUP, NULL, NULL, &startup, &process)) abort();
    return process.dwProcessId;
}

/* Only its exception: after a real overflow, Wine leaves too little stack to run any handler. */
void overflow_stack(void) { RaiseException(EXCEPTION_STACK_OVERFLOW, EXCEPTION_NONCONTINUABLE, 0, NULL); }

void touch_bad_address(void) { IsBadReadPtr((void *)1, 1); }

int dprintf(int descriptor, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    length = _write(descriptor, text, length);
    free(text);
    return length;
}
