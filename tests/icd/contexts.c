/* Contexts and queues, which need no backend. */
#include "driver.h"

static int destroy_context(void *self) {
    Context *context = self;
    RELEASE_REAL(CommandQueue, context->real_queue);
    int status = SUCCESS;
    for (uint32_t i = 0; i < context->device_count && !status; i++) status = inject("release", context->devices[i]);
    return status;
}

Context *CreateContext(const intptr_t *properties, uint32_t count, Device *const *devices, void *notify,
                       void *user_data, int *error) {
    if (!count || !devices) return fail(INVALID_VALUE, error);
    for (uint32_t i = 0; i < count; i++) {
        if (fault("log-contexts", devices[i])) append_line("contexts", devices[i]->index);
        int status = inject("context", devices[i]);
        if (status) return fail(status, error);
        if (!advertised(devices[i], DEVICE_AVAILABLE)) return fail(DEVICE_NOT_AVAILABLE, error);
    }
    for (; properties && *properties; properties += 2)
        if (*properties != CONTEXT_PLATFORM) return fail(INVALID_PROPERTY, error);
    Context *context = create(sizeof *context + count * sizeof *devices, devices[0], destroy_context, error);
    context->device_count = count;
    memcpy(context->devices, devices, count * sizeof *devices);
    return context;
}

Context *CreateContextFromType(const intptr_t *properties, uint64_t type, void *notify, void *user_data,
                               int *error) {
    uint32_t count;
    int status = GetDeviceIDs(NULL, type, 0, NULL, &count);
    if (status) return fail(status, error);
    Device *devices[count];
    GetDeviceIDs(NULL, type, count, devices, NULL);
    return CreateContext(properties, count, devices, notify, user_data, error);
}

int GetContextInfo(Context *context, QUERY) {
    switch (query) {
    case CONTEXT_REFERENCE_COUNT: return REPLY(uint32_t, context->object.references);
    case CONTEXT_DEVICES: return REPLY_BYTES(context->devices, context->device_count * sizeof(Device *));
    case CONTEXT_PROPERTIES: return REPLY_BYTES(NULL, 0);
    case CONTEXT_NUM_DEVICES: return REPLY(uint32_t, context->device_count);
    default: return INVALID_VALUE;
    }
}

static bool holds(const Context *context, const Device *device) {
    for (uint32_t i = 0; i < context->device_count; i++)
        if (context->devices[i] == device) return true;
    return false;
}

Queue *CreateCommandQueue(Context *context, Device *device, uint64_t properties, int *error) {
    if (!holds(context, device)) return fail(INVALID_DEVICE, error);
    int status = inject("queue", device);
    if (!status && properties & QUEUE_OUT_OF_ORDER) status = inject("out-of-order-queue", device);
    if (!status && properties & QUEUE_PROFILING) status = inject("profiling-queue", device);
    if (!status && properties & ~advertised(device, DEVICE_QUEUE_PROPERTIES)) status = INVALID_QUEUE_PROPERTIES;
    if (status) return fail(status, error);
    Queue *queue = create(sizeof *queue, context, NULL, error);
    queue->object.dispatch = device->object.dispatch;
    queue->object.device = device;
    queue->properties = properties;
    return queue;
}

Queue *CreateCommandQueueWithProperties(Context *context, Device *device, const uint64_t *list, int *error) {
    uint64_t properties = 0;
    for (; list && *list; list += 2) {
        if (*list != QUEUE_PROPERTIES) return fail(INVALID_VALUE, error);
        properties = list[1];
    }
    return CreateCommandQueue(context, device, properties, error);
}

int GetCommandQueueInfo(Queue *queue, QUERY) {
    switch (query) {
    case QUEUE_CONTEXT: return REPLY(void *, queue->object.parent);
    case QUEUE_DEVICE: return REPLY(void *, queue->object.device);
    case QUEUE_REFERENCE_COUNT: return REPLY(uint32_t, queue->object.references);
    case QUEUE_PROPERTIES: return REPLY(uint64_t, queue->properties);
    default: return INVALID_VALUE;
    }
}
