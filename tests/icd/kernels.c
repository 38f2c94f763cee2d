/* Kernels, their arguments and their launch. */
#include "driver.h"

enum { MAX_DIMENSIONS = 3 };

struct kernel {
    Object object;
    void *real;
    char *name;
    bool halved;
    const void *arguments[MAX_ARGUMENTS];
};

static int destroy_kernel(void *self) {
    Kernel *kernel = self;
    free(kernel->name);
    return RELEASE_REAL(Kernel, kernel->real);
}

Kernel *CreateKernel(Program *program, const char *name, int *error) {
    take_driver_lock();
    if (program->build_status != BUILD_SUCCESS) return fail(INVALID_PROGRAM_EXECUTABLE, error);
    bool halved = kernel_fault("short-kernel", program->object.device, name);
    void *real = REAL(CreateKernel)(halved ? program->real_halved : program->real, name, error);
    if (!real) return NULL;
    Kernel *kernel = create(sizeof *kernel, program, destroy_kernel, error);
    kernel->real = real;
    kernel->name = strdup(name);
    kernel->halved = halved;
    return kernel;
}

int CreateKernelsInProgram(Program *program, uint32_t capacity, Kernel **kernels, uint32_t *count) {
    size_t size;
    int status = GetProgramInfo(program, PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    if (status) return status;
    char *names = calloc(1, size + 1), *rest = names;
    status = GetProgramInfo(program, PROGRAM_KERNEL_NAMES, size, names, NULL);
    uint32_t found = 0;
    for (char *name; !status && (name = strtok_r(rest, ";", &rest)); found++)
        if (kernels && found < capacity) kernels[found] = CreateKernel(program, name, &status);
    free(names);
    if (count) *count = found;
    return status;
}

int SetKernelArg(Kernel *kernel, uint32_t index, size_t size, const void *value) {
    take_driver_lock();
    if (index >= MAX_ARGUMENTS) return INVALID_ARG_INDEX;
    /* Nothing but its value tells a memory object from a scalar of the same size. */
    void *candidate = NULL;
    if (value && size == sizeof candidate) memcpy(&candidate, value, size);
    Memory *memory = live_memory(candidate);
    kernel->arguments[index] = memory;
    return REAL(SetKernelArg)(kernel->real, index, size, memory ? &memory->real : value);
}

int GetKernelInfo(Kernel *kernel, QUERY) {
    take_driver_lock();
    Program *program = kernel->object.parent;
    switch (query) {
    case KERNEL_REFERENCE_COUNT: return REPLY(uint32_t, kernel->object.references);
    case KERNEL_CONTEXT: return REPLY(void *, program->object.parent);
    case KERNEL_PROGRAM: return REPLY(void *, program);
    default: return REAL(GetKernelInfo)(kernel->real, PASS_QUERY);
    }
}

int GetKernelArgInfo(Kernel *kernel, uint32_t index, QUERY) {
    take_driver_lock();
    return REAL(GetKernelArgInfo)(kernel->real, index, PASS_QUERY);
}

int GetKernelWorkGroupInfo(Kernel *kernel, Device *device, QUERY) {
    take_driver_lock();
    int status = REAL(GetKernelWorkGroupInfo)(kernel->real, backend.device, PASS_QUERY);
    if (!status && value && (query == KERNEL_WORK_GROUP_SIZE || query == KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)) {
        size_t *items = value, limit = advertised(device ? device : kernel->object.device, DEVICE_MAX_WORK_GROUP_SIZE);
        const struct setting *own = fault("kernel-group-limit", kernel->object.device);
        if (own && own->first < limit) limit = own->first;
        if (*items > limit) *items = limit;
    }
    return status;
}

static bool fits_device(const Device *device, uint32_t dimensions, const size_t *local) {
    size_t items = 1;
    for (uint32_t i = 0; local && i < dimensions; i++) items *= local[i];
    const struct setting *own = fault("kernel-group-limit", device);
    if (own && items > own->first) return false;
    return items && items <= advertised(device, DEVICE_MAX_WORK_GROUP_SIZE);
}

int EnqueueNDRangeKernel(Queue *queue, Kernel *kernel, uint32_t dimensions, const size_t *offset,
                         const size_t *global, const size_t *local, EVENTS) {
    const Device *device = queue->object.device;
    if (!dimensions || dimensions > MAX_DIMENSIONS) return INVALID_WORK_DIMENSION;
    if (!fits_device(device, dimensions, local)) return INVALID_WORK_GROUP_SIZE;
    size_t range[MAX_DIMENSIONS], group = local ? local[0] : 1;
    memcpy(range, global, dimensions * sizeof *global);
    if (kernel->halved) range[0] = range[0] / group / 2 * group;
    size_t flat_offset[MAX_DIMENSIONS] = {0};
    if (offset && dimensions == MAX_DIMENSIONS && mishandles("third-offset", queue))
        offset = memcpy(flat_offset, offset, 2 * sizeof *offset);
    bool idle = !range[0] || kernel_fault("idle-kernel", device, kernel->name) || strikes("drop", "kernel", queue);
    struct command command = {queue, COMMAND_NDRANGE_KERNEL, .idle = idle};
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (kernel->arguments[i]) command.memories[i] = live_memory(kernel->arguments[i]);
    command.idle |= drops_launch(device, kernel->name);
    bool corrupts = strikes("corrupt", "kernel", queue);
    char *before[MAX_ARGUMENTS];
    for (int i = 0; corrupts && i < MAX_ARGUMENTS; i++) before[i] = snapshot(command.memories[i]);
    if (begin(&command, WAIT_LIST))
        command.status =
            REAL(EnqueueNDRangeKernel)(command.real_queue, kernel->real, dimensions, offset, range, local, NO_EVENTS);
    for (int i = 0; corrupts && i < MAX_ARGUMENTS; i++) flip_changed_bit(command.memories[i], before[i]);
    after_launch(&command, kernel->name, range[0] / group);
    return finish(&command, event);
}
