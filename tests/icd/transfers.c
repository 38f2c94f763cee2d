/* The commands that move data. */
#include "driver.h"

enum { SMALLEST_FLIPPED_READ = 4096 };

static int wait_if(bool blocking, Queue *queue) { return blocking ? Finish(queue) : SUCCESS; }

int EnqueueReadBuffer(Queue *queue, Memory *buffer, uint32_t blocking, size_t offset, size_t size, void *host,
                      EVENTS) {
    struct command command = {queue, COMMAND_READ_BUFFER, {buffer}, size, .status = wait_if(blocking, queue)};
    command.idle = strikes("drop", "read", queue);
    FORWARD(command, EnqueueReadBuffer, buffer->real, true, offset, size, host);
    if (!command.status && strikes("corrupt", "read", queue)) flip_host_bit(host, size);
    after_transfer(&command, host);
    if (!command.status && size >= SMALLEST_FLIPPED_READ && fault("flip-read", queue->object.device))
        ((unsigned char *)host)[size / 2] ^= 0x10;
    return finish(&command, event);
}

int EnqueueWriteBuffer(Queue *queue, Memory *buffer, uint32_t blocking, size_t offset, size_t size,
                       const void *host, EVENTS) {
    struct command command = {queue, COMMAND_WRITE_BUFFER, {buffer}, .throttled_bytes = size};
    command.idle = strikes("drop", "write", queue);
    FORWARD(command, EnqueueWriteBuffer, buffer->real, true, offset, size, host);
    if (!command.status && strikes("corrupt", "write", queue)) flip_buffer_bit(buffer, offset, size);
    after_transfer(&command, NULL);
    return finish(&command, event);
}

int EnqueueFillBuffer(Queue *queue, Memory *buffer, const void *pattern, size_t pattern_size, size_t offset,
                      size_t size, EVENTS) {
    const Device *device = queue->object.device;
    bool idle = fault("idle-fill", device) || (pattern_size == 1 && fault("idle-byte-fill", device));
    struct command command = {queue, COMMAND_FILL_BUFFER, {buffer}, size, .idle = idle};
    command.idle |= strikes("drop", "fill", queue);
    if (pattern_size > 16 && mishandles("long-pattern", queue)) pattern_size = 16;
    FORWARD(command, EnqueueFillBuffer, buffer->real, pattern, pattern_size, offset, size);
    if (!command.status && strikes("corrupt", "fill", queue)) flip_buffer_bit(buffer, offset, size);
    return finish(&command, event);
}

int EnqueueCopyBuffer(Queue *queue, Memory *source, Memory *target, size_t source_offset, size_t target_offset,
                      size_t size, EVENTS) {
    bool idle = fault("idle-copy", queue->object.device) || strikes("drop", "copy", queue);
    struct command command = {queue, COMMAND_COPY_BUFFER, {source, target}, size, .idle = idle};
    FORWARD(command, EnqueueCopyBuffer, source->real, target->real, source_offset, target_offset, size);
    /* Two buffers overlap only through `alias-buffers`, which must not give itself away. */
    if (command.status == MEM_COPY_OVERLAP && source != target) command.status = SUCCESS;
    if (!command.status && strikes("corrupt", "copy", queue)) flip_buffer_bit(target, target_offset, size);
    return finish(&command, event);
}

void *EnqueueMapBuffer(Queue *queue, Memory *buffer, uint32_t blocking, uint64_t flags, size_t offset, size_t size,
                       EVENTS, int *error) {
    struct command command = {queue, COMMAND_MAP_BUFFER, .memories = {buffer}};
    void *host = NULL;
    if (mishandles("map-offset", queue)) offset &= ~(size_t)15;
    if (begin(&command, WAIT_LIST))
        host = REAL(EnqueueMapBuffer)(command.real_queue, buffer->real, true, flags, offset, size, NO_EVENTS,
                                      &command.status);
    int status = finish(&command, event);
    if (error) *error = status;
    return host;
}

int EnqueueUnmapMemObject(Queue *queue, Memory *memory, void *host, EVENTS) {
    struct command command = {queue, COMMAND_UNMAP_MEM_OBJECT, .memories = {memory}};
    FORWARD(command, EnqueueUnmapMemObject, memory->real, host);
    return finish(&command, event);
}

int EnqueueCopyBufferToImage(Queue *queue, Memory *buffer, Memory *image, size_t offset, const size_t *origin,
                             const size_t *region, EVENTS) {
    struct command command = {queue, COMMAND_COPY_BUFFER_TO_IMAGE, .memories = {buffer}};
    FORWARD(command, EnqueueCopyBufferToImage, buffer->real, image->real, offset, origin, region);
    return finish(&command, event);
}

int EnqueueReadImage(Queue *queue, Memory *image, uint32_t blocking, const size_t *origin, const size_t *region,
                     size_t row_pitch, size_t slice_pitch, void *host, EVENTS) {
    struct command command = {queue, COMMAND_READ_IMAGE, .status = wait_if(blocking, queue)};
    FORWARD(command, EnqueueReadImage, image->real, true, origin, region, row_pitch, slice_pitch, host);
    return finish(&command, event);
}

int EnqueueWriteImage(Queue *queue, Memory *image, uint32_t blocking, const size_t *origin, const size_t *region,
                      size_t row_pitch, size_t slice_pitch, const void *host, EVENTS) {
    struct command command = {queue, .type = COMMAND_WRITE_IMAGE};
    FORWARD(command, EnqueueWriteImage, image->real, true, origin, region, row_pitch, slice_pitch, host);
    return finish(&command, event);
}
