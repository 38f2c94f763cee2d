/* Loading and unloading, the platform and its devices. */
#include "driver.h"

const char *driver_name;
struct setting *settings;

static Object platform;
static struct setting *platform_replies;
static Device *devices;
static uint32_t device_count;
static int load_status;

/* Replies far outnumber the other settings, which every call searches. */
static void move_replies_to_their_owners(void) {
    for (struct setting **link = &settings, *setting; (setting = *link);) {
        if (strcmp(setting->place, "reply")) {
            link = &setting->next;
            continue;
        }
        struct setting **replies = setting->device == ANY ? &platform_replies : &devices[setting->device].replies;
        *link = setting->next;
        setting->next = *replies;
        *replies = setting;
    }
}

__attribute__((constructor)) static void load(void) {
    settings = read_settings(own_library());
    const struct setting *driver = find_setting(settings, "driver", ANY);
    if (!driver) {
        dprintf(STDERR_FILENO, "%s has no settings beside it; use install()\n", own_library());
        abort();
    }
    driver_name = driver->text;
    device_count = driver->first;
    devices = calloc(device_count, sizeof *devices);
    move_replies_to_their_owners();
    platform.dispatch = dispatch_table(false);
    for (uint32_t i = 0; i < device_count; i++) {
        Device *device = &devices[i];
        device->index = i;
        device->object = (Object){dispatch_table(fault("opencl-1.1", device)), .references = 1, .device = device};
    }
    abort_on_clash();
    load_status = inject("load", NULL);
}

__attribute__((destructor)) static void unload(void) {
    /* inject() takes the driver's lock, and only a driver with a fault here may stall the exit. */
    for (const struct setting *setting = settings; setting; setting = setting->next) {
        if (strcmp(setting->place, "exit")) continue;
        int status = inject("exit", NULL);
        if (status) _exit(status);
        return;
    }
}

static const struct setting *find_reply(const struct setting *replies, uint32_t query) {
    while (replies && replies->first != query) replies = replies->next;
    return replies;
}

uint64_t advertised(const Device *device, enum query query) { return find_reply(device->replies, query)->second; }

static int answer(const char *place, const Device *device, QUERY) {
    int status = inject_query(place, device, query);
    if (status == HUGE_REPLY) {
        if (size) *size = (size_t)1 << 60;
        return value ? INVALID_VALUE : SUCCESS;
    }
    if (status) return status;
    const struct setting *found = find_reply(device ? device->replies : platform_replies, query);
    if (!found && device && query == DEVICE_PLATFORM) return REPLY(void *, &platform);
    if (!found || !strcmp(found->key, "refuse")) return INVALID_VALUE;
    return REPLY_BYTES(found->text, found->text_size);
}

int GetPlatformInfo(Object *self, QUERY) { return answer("platform-property", NULL, PASS_QUERY); }

int GetDeviceInfo(Device *device, QUERY) { return answer("property", device, PASS_QUERY); }

static const Device *default_device(void) {
    for (uint32_t i = 0; i < device_count; i++)
        if (advertised(&devices[i], DEVICE_TYPE) & TYPE_DEFAULT) return &devices[i];
    return devices;
}

static bool has_type(const Device *device, uint64_t type) {
    if (type == TYPE_ALL || (type & TYPE_DEFAULT && device == default_device())) return true;
    return advertised(device, DEVICE_TYPE) & type & ~TYPE_DEFAULT;
}

int GetDeviceIDs(Object *self, uint64_t type, uint32_t capacity, Device **found, uint32_t *count) {
    int status = inject("devices", NULL);
    if (status) return status;
    uint32_t matches = 0;
    for (uint32_t i = 0; i < device_count; i++) {
        if (!has_type(&devices[i], type)) continue;
        if (found && matches < capacity) found[matches] = &devices[i];
        matches++;
    }
    if (count) *count = matches;
    return matches ? SUCCESS : DEVICE_NOT_FOUND;
}

static int get_platform_ids(uint32_t capacity, Object **found, uint32_t *count) {
    take_driver_lock();
    if (load_status) return load_status;
    if (found && capacity) *found = &platform;
    if (count) *count = 1;
    return SUCCESS;
}

int clIcdGetPlatformIDsKHR(uint32_t, Object **, uint32_t *) __attribute__((alias("get_platform_ids")));

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return (void *)get_platform_ids;
    if (!strcmp(name, "clGetPlatformInfo")) return (void *)GetPlatformInfo;
    return NULL;
}
