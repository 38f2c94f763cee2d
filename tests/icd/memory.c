/* Buffers and images, and the ways in which their memory goes bad. */
#include "driver.h"

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Memory *live_memories;

Memory *live_memory(const void *candidate) {
    pthread_mutex_lock(&list_lock);
    Memory *memory = live_memories;
    while (memory && memory != candidate) memory = memory->next;
    pthread_mutex_unlock(&list_lock);
    return memory;
}

Memory *newest_buffer(const Device *device, size_t larger_than) {
    pthread_mutex_lock(&list_lock);
    Memory *memory = live_memories;
    while (memory && (memory->object.device != device || memory->size <= larger_than)) memory = memory->next;
    pthread_mutex_unlock(&list_lock);
    return memory;
}

static int destroy_memory(void *self) {
    Memory *memory = self, **link = &live_memories;
    pthread_mutex_lock(&list_lock);
    while (*link != memory) link = &(*link)->next;
    *link = memory->next;
    pthread_mutex_unlock(&list_lock);
    free(memory->aliased_bytes);
    return memory->is_sampler ? RELEASE_REAL(Sampler, memory->real) : RELEASE_REAL(MemObject, memory->real);
}

Memory *wrap(Context *context, void *real, uint64_t flags, size_t size, int *error) {
    if (!real) return NULL;
    Memory *memory = create(sizeof *memory, context, destroy_memory, error);
    memory->real = real;
    memory->flags = flags;
    memory->size = size;
    pthread_mutex_lock(&list_lock);
    memory->next = live_memories;
    live_memories = memory;
    pthread_mutex_unlock(&list_lock);
    return memory;
}

void peek(Memory *buffer, size_t offset, size_t length, void *bytes) {
    REAL(EnqueueReadBuffer)(real_queue(buffer->object.parent), buffer->real, true, offset, length, bytes, NO_EVENTS);
}

void poke(Memory *buffer, size_t offset, size_t length, const void *bytes) {
    REAL(EnqueueWriteBuffer)(real_queue(buffer->object.parent), buffer->real, true, offset, length, bytes, NO_EVENTS);
}

static void mirror_ranges(Memory *buffer, size_t offset, size_t length) {
    char *bytes = malloc(length);
    peek(buffer, offset, length, bytes);
    if (buffer->aliased_bytes && memcmp(bytes, buffer->aliased_bytes, length)) {
        poke(buffer, 0, length, bytes);
    } else {
        peek(buffer, 0, length, bytes);
        poke(buffer, offset, length, bytes);
    }
    free(buffer->aliased_bytes);
    buffer->aliased_bytes = bytes;
}

void corrupt(Memory *buffer) {
    const Device *device = buffer->object.device;
    const struct setting *alias = fault("alias", device);
    if (alias && buffer->size >= alias->first + alias->second) mirror_ranges(buffer, alias->first, alias->second);
    for (const struct setting *bit = settings; (bit = find_setting(bit, "stuck-bit", device->index)); bit = bit->next) {
        if (buffer->size <= bit->first) continue;
        unsigned char byte;
        peek(buffer, bit->first, 1, &byte);
        byte |= 1 << bit->second;
        poke(buffer, bit->first, 1, &byte);
    }
}

static uint64_t bytes_in_use(const Device *device) {
    uint64_t bytes = 0;
    pthread_mutex_lock(&list_lock);
    for (const Memory *memory = live_memories; memory; memory = memory->next)
        if (memory->object.device == device) bytes += memory->size;
    pthread_mutex_unlock(&list_lock);
    return bytes;
}

/* The backend's buffer, retained, that `alias-buffers` makes a new buffer share. */
static void *shared_buffer(const Device *device, size_t size) {
    const struct setting *threshold = fault("alias-buffers", device);
    if (!threshold || size < threshold->first) return NULL;
    pthread_mutex_lock(&list_lock);
    const Memory *twin = live_memories;
    while (twin && (twin->object.device != device || twin->size != size)) twin = twin->next;
    void *real = twin ? twin->real : NULL;
    if (real) ((int (*)(void *))backend.dispatch[SLOT_RetainMemObject])(real);
    pthread_mutex_unlock(&list_lock);
    return real;
}

Memory *CreateBuffer(Context *context, uint64_t flags, size_t size, void *host, int *error) {
    if (!load_backend()) return fail(OUT_OF_RESOURCES, error);
    const Device *device = context->object.device;
    if (!size || size > advertised(device, DEVICE_MAX_MEM_ALLOC_SIZE)) return fail(INVALID_BUFFER_SIZE, error);
    const struct setting *limit = fault("allocation-limit", device);
    if ((limit && size > limit->first) || bytes_in_use(device) + size > advertised(device, DEVICE_GLOBAL_MEM_SIZE))
        return fail(MEM_OBJECT_ALLOCATION_FAILURE, error);
    if (flags & MEM_USE_HOST_PTR && mishandles("host-pointer", context)) flags ^= MEM_USE_HOST_PTR | MEM_COPY_HOST_PTR;
    if (flags & MEM_ALLOC_HOST_PTR && fault("log-pinning", device)) append_line("pinning", allowed_processors());
    void *shared = shared_buffer(device, size);
    /* corrupt() needs host access whatever the application asked for. */
    void *real = shared ? shared : REAL(CreateBuffer)(backend.context, flags & ~MEM_HOST_ACCESS, size, host, error);
    Memory *buffer = wrap(context, real, flags, size, error);
    if (shared && flags & (MEM_USE_HOST_PTR | MEM_COPY_HOST_PTR)) poke(buffer, 0, size, host);
    if (buffer) corrupt(buffer);
    return buffer;
}

Memory *CreateImage(Context *context, uint64_t flags, const ImageFormat *format,
                    const ImageDescription *description, void *host, int *error) {
    if (!advertised(context->object.device, DEVICE_IMAGE_SUPPORT)) return fail(INVALID_OPERATION, error);
    if (!load_backend()) return fail(OUT_OF_RESOURCES, error);
    ImageDescription unwrapped = *description;
    if (unwrapped.buffer) unwrapped.buffer = unwrapped.buffer->real;
    return wrap(context, REAL(CreateImage)(backend.context, flags, format, &unwrapped, host, error), flags, 0, error);
}

Memory *CreateImage2D(Context *context, uint64_t flags, const ImageFormat *format, size_t width, size_t height,
                      size_t row_pitch, void *host, int *error) {
    ImageDescription description = {MEM_OBJECT_IMAGE2D, .width = width, .height = height, .row_pitch = row_pitch};
    return CreateImage(context, flags, format, &description, host, error);
}

int GetSupportedImageFormats(Context *context, uint64_t flags, uint32_t type, uint32_t capacity,
                             ImageFormat *formats, uint32_t *count) {
    enum { RGBA = 0x10B5, BGRA = 0x10B6 };
    static const ImageFormat required_by_opencl_1_2[] = {
        {RGBA, 0x10D2}, {RGBA, 0x10D3}, {RGBA, 0x10D7}, {RGBA, 0x10D8}, {RGBA, 0x10D9}, {RGBA, 0x10DA},
        {RGBA, 0x10DB}, {RGBA, 0x10DC}, {RGBA, 0x10DD}, {RGBA, 0x10DE}, {BGRA, 0x10D2},
    };
    int status = inject("formats", context->object.device);
    if (status) return status;
    /* PoCL 3.1, the usual backend, aborts on a kernel that asks for the width of an image made from a buffer. */
    bool supported = advertised(context->object.device, DEVICE_IMAGE_SUPPORT) && type != MEM_OBJECT_IMAGE1D_BUFFER;
    uint32_t total = supported ? sizeof required_by_opencl_1_2 / sizeof(ImageFormat) : 0;
    for (uint32_t i = 0; formats && i < total && i < capacity; i++) formats[i] = required_by_opencl_1_2[i];
    if (count) *count = total;
    return SUCCESS;
}

int GetMemObjectInfo(Memory *memory, QUERY) {
    take_driver_lock();
    switch (query) {
    case MEM_FLAGS: return REPLY(uint64_t, memory->flags);
    case MEM_REFERENCE_COUNT: return REPLY(uint32_t, memory->object.references);
    case MEM_CONTEXT: return REPLY(void *, memory->object.parent);
    default: return REAL(GetMemObjectInfo)(memory->real, PASS_QUERY);
    }
}

int GetImageInfo(Memory *image, QUERY) {
    take_driver_lock();
    return REAL(GetImageInfo)(image->real, PASS_QUERY);
}
