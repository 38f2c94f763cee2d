/* Parts of buffers and images, and samplers. */
#include "driver.h"

enum { PAGE = 4096 };

Memory *CreateSubBuffer(Memory *parent, uint64_t flags, uint32_t type, const Region *region, int *error) {
    take_driver_lock();
    Region used = *region;
    if (mishandles("sub-buffer", parent)) used.origin -= used.origin % PAGE;
    return wrap(parent->object.parent, REAL(CreateSubBuffer)(parent->real, flags, type, &used, error), flags, 0, error);
}

Memory *CreateSampler(Context *context, uint32_t normalised, uint32_t addressing, uint32_t filter, int *error) {
    if (!load_backend()) return fail(OUT_OF_RESOURCES, error);
    if (addressing == ADDRESS_MIRRORED_REPEAT && mishandles("mirrored-sampler", context)) addressing = ADDRESS_REPEAT;
    void *real = REAL(CreateSampler)(backend.context, normalised, addressing, filter, error);
    Memory *sampler = wrap(context, real, 0, 0, error);
    if (sampler) sampler->is_sampler = true;
    return sampler;
}

int EnqueueReadBufferRect(Queue *queue, Memory *buffer, uint32_t blocking, RECTANGLE, void *host, EVENTS) {
    struct command command = {queue, COMMAND_READ_BUFFER_RECT, .memories = {buffer}};
    FORWARD(command, EnqueueReadBufferRect, buffer->real, true, PASS_RECTANGLE, host);
    return finish(&command, event);
}

int EnqueueWriteBufferRect(Queue *queue, Memory *buffer, uint32_t blocking, RECTANGLE, const void *host, EVENTS) {
    struct command command = {queue, COMMAND_WRITE_BUFFER_RECT, .memories = {buffer}};
    if (mishandles("rectangle", queue)) second_slice_pitch = 0;
    FORWARD(command, EnqueueWriteBufferRect, buffer->real, true, PASS_RECTANGLE, host);
    return finish(&command, event);
}

int EnqueueCopyBufferRect(Queue *queue, Memory *source, Memory *target, RECTANGLE, EVENTS) {
    struct command command = {queue, COMMAND_COPY_BUFFER_RECT, .memories = {source, target}};
    FORWARD(command, EnqueueCopyBufferRect, source->real, target->real, PASS_RECTANGLE);
    return finish(&command, event);
}

int EnqueueCopyImage(Queue *queue, Memory *source, Memory *target, const size_t *source_origin,
                     const size_t *target_origin, const size_t *region, EVENTS) {
    struct command command = {queue, .type = COMMAND_COPY_IMAGE};
    size_t origin[] = {source_origin[0], source_origin[1], mishandles("image-layer", queue) ? 0 : source_origin[2]};
    FORWARD(command, EnqueueCopyImage, source->real, target->real, origin, target_origin, region);
    return finish(&command, event);
}

int EnqueueCopyImageToBuffer(Queue *queue, Memory *image, Memory *buffer, const size_t *origin, const size_t *region,
                             size_t offset, EVENTS) {
    struct command command = {queue, COMMAND_COPY_IMAGE_TO_BUFFER, .memories = {buffer}};
    FORWARD(command, EnqueueCopyImageToBuffer, image->real, buffer->real, origin, region, offset);
    return finish(&command, event);
}

int EnqueueFillImage(Queue *queue, Memory *image, const void *colour, const size_t *origin, const size_t *region,
                     EVENTS) {
    struct command command = {queue, .type = COMMAND_FILL_IMAGE};
    FORWARD(command, EnqueueFillImage, image->real, colour, origin, region);
    return finish(&command, event);
}

void *EnqueueMapImage(Queue *queue, Memory *image, uint32_t blocking, uint64_t flags, const size_t *origin,
                      const size_t *region, size_t *row_pitch, size_t *slice_pitch, EVENTS, int *error) {
    struct command command = {queue, .type = COMMAND_MAP_IMAGE};
    void *host = NULL;
    if (begin(&command, WAIT_LIST))
        host = REAL(EnqueueMapImage)(command.real_queue, image->real, true, flags, origin, region, row_pitch,
                                     slice_pitch, NO_EVENTS, &command.status);
    int status = finish(&command, event);
    if (error) *error = status;
    return host;
}
