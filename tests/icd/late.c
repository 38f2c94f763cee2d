/* The faults that begin at a certain launch of a kernel, as a card's do in the middle of a burn-in. */
#include "driver.h"

enum { MAX_DEVICES = 64, SMALLEST_FLIPPED_TRANSFER = 65536, FLIPPED_BIT = 0x20 };

static struct late {
    uint64_t launches, microseconds_per_group;
    bool has_vanished, flips_upload, flips_download;
} states[MAX_DEVICES];

static struct late *state(const Device *device) { return &states[device->index % MAX_DEVICES]; }

/* The setting of `key` that is due at this launch. Its text names the kernel. */
static const struct setting *due(const char *key, const Device *device, const char *kernel_name) {
    for (const struct setting *each = settings; (each = find_setting(each, key, device->index)); each = each->next)
        if (!strcmp(each->text, kernel_name) && each->first == state(device)->launches) return each;
    return NULL;
}

static bool is_counted(const char *kernel_name) {
    for (const struct setting *each = settings; each; each = each->next)
        if (!strncmp(each->key, "late-", 5) && !strcmp(each->text, kernel_name)) return true;
    return false;
}

bool has_vanished(const Device *device) { return state(device)->has_vanished; }

bool drops_launch(const Device *device, const char *kernel_name) {
    if (!is_counted(kernel_name)) return false;
    struct late *own = state(device);
    own->launches++;
    const struct setting *pace = due("late-pace", device, kernel_name);
    if (pace) own->microseconds_per_group = pace->second;
    own->has_vanished |= !!due("late-vanish", device, kernel_name);
    own->flips_upload |= !!due("late-flip-upload", device, kernel_name);
    own->flips_download |= !!due("late-flip-download", device, kernel_name);
    if (due("late-crash", device, kernel_name)) abort();
    while (due("late-hang", device, kernel_name)) sleep(1);
    return due("late-drop", device, kernel_name);
}

static void flip(Memory *buffer, size_t offset) {
    unsigned char byte;
    peek(buffer, offset, 1, &byte);
    byte ^= FLIPPED_BIT;
    poke(buffer, offset, 1, &byte);
}

void after_launch(struct command *command, const char *kernel_name, size_t groups) {
    const Device *device = command->queue->object.device;
    if (command->status || !is_counted(kernel_name)) return;
    Memory *first = NULL, *last = NULL;
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        if (!command->memories[i]) continue;
        last = command->memories[i];
        first = first ? first : last;
    }
    const struct setting *found;
    if ((found = due("late-flip-first", device, kernel_name))) flip(first, found->second);
    if ((found = due("late-flip-last", device, kernel_name))) flip(last, found->second);
    if ((found = due("late-flip-newest", device, kernel_name))) flip(newest_buffer(device, found->second), found->second);
    sleep_until(command->start + groups * state(device)->microseconds_per_group * 1000);
}

void after_transfer(struct command *command, void *host) {
    struct late *own = state(command->queue->object.device);
    bool *is_armed = host ? &own->flips_download : &own->flips_upload;
    if (command->status || !*is_armed || command->throttled_bytes < SMALLEST_FLIPPED_TRANSFER) return;
    *is_armed = false;
    if (host) ((unsigned char *)host)[command->throttled_bytes / 2] ^= FLIPPED_BIT;
    else flip(command->memories[0], command->throttled_bytes / 2);
}
