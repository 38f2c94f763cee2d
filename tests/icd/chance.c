/* The faults that strike a share of the commands, at random. */
#include "driver.h"

static uint64_t random_below(uint64_t limit) { return random_number() % limit; }

bool strikes(const char *key, const char *command, const Queue *queue) {
    int device = queue->object.device->index;
    for (const struct setting *each = settings; (each = find_setting(each, key, device)); each = each->next)
        if (!strcmp(each->text, command) && random_below(100) < each->first) return true;
    return false;
}

void flip_host_bit(void *bytes, size_t size) { ((unsigned char *)bytes)[random_below(size)] ^= 1 << random_below(8); }

void flip_buffer_bit(Memory *buffer, size_t offset, size_t size) {
    unsigned char byte;
    offset += random_below(size);
    peek(buffer, offset, 1, &byte);
    flip_host_bit(&byte, 1);
    poke(buffer, offset, 1, &byte);
}

char *snapshot(Memory *buffer) {
    if (!buffer || !buffer->size) return NULL;
    char *bytes = malloc(buffer->size);
    peek(buffer, 0, buffer->size, bytes);
    return bytes;
}

void flip_changed_bit(Memory *buffer, char *before) {
    char *after = before ? snapshot(buffer) : NULL;
    size_t start = after ? random_below(buffer->size) : 0;
    for (size_t i = 0; after && i < buffer->size; i++) {
        size_t offset = (start + i) % buffer->size;
        if (before[offset] == after[offset]) continue;
        flip_buffer_bit(buffer, offset, 1);
        break;
    }
    free(before);
    free(after);
}
