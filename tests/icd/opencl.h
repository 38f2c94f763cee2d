/* As much of the OpenCL interface as the driver uses, so that it builds without OpenCL headers. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum error {
    SUCCESS = 0,
    DEVICE_NOT_FOUND = -1,
    DEVICE_NOT_AVAILABLE = -2,
    COMPILER_NOT_AVAILABLE = -3,
    MEM_OBJECT_ALLOCATION_FAILURE = -4,
    OUT_OF_RESOURCES = -5,
    PROFILING_INFO_NOT_AVAILABLE = -7,
    MEM_COPY_OVERLAP = -8,
    INVALID_VALUE = -30,
    INVALID_DEVICE = -33,
    INVALID_QUEUE_PROPERTIES = -35,
    INVALID_PROGRAM_EXECUTABLE = -45,
    INVALID_ARG_INDEX = -49,
    INVALID_WORK_DIMENSION = -53,
    INVALID_WORK_GROUP_SIZE = -54,
    INVALID_OPERATION = -59,
    INVALID_BUFFER_SIZE = -61,
    INVALID_PROPERTY = -64,
};

enum query {
    DEVICE_TYPE = 0x1000,
    DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    DEVICE_IMAGE_SUPPORT = 0x1016,
    DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    DEVICE_AVAILABLE = 0x1027,
    DEVICE_COMPILER_AVAILABLE = 0x1028,
    DEVICE_QUEUE_PROPERTIES = 0x102A,
    DEVICE_PLATFORM = 0x1031,
    CONTEXT_REFERENCE_COUNT = 0x1080,
    CONTEXT_DEVICES,
    CONTEXT_PROPERTIES,
    CONTEXT_NUM_DEVICES,
    CONTEXT_PLATFORM,
    QUEUE_CONTEXT = 0x1090,
    QUEUE_DEVICE,
    QUEUE_REFERENCE_COUNT,
    QUEUE_PROPERTIES,
    MEM_FLAGS = 0x1101,
    MEM_REFERENCE_COUNT = 0x1105,
    MEM_CONTEXT,
    PROGRAM_REFERENCE_COUNT = 0x1160,
    PROGRAM_CONTEXT,
    PROGRAM_NUM_DEVICES,
    PROGRAM_DEVICES,
    PROGRAM_SOURCE,
    PROGRAM_BINARY_SIZES,
    PROGRAM_BINARIES,
    PROGRAM_KERNEL_NAMES = 0x1168,
    PROGRAM_BUILD_STATUS = 0x1181,
    PROGRAM_BUILD_OPTIONS,
    PROGRAM_BUILD_LOG,
    KERNEL_REFERENCE_COUNT = 0x1192,
    KERNEL_CONTEXT,
    KERNEL_PROGRAM,
    KERNEL_WORK_GROUP_SIZE = 0x11B0,
    KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE = 0x11B3,
    EVENT_COMMAND_QUEUE = 0x11D0,
    EVENT_COMMAND_TYPE,
    EVENT_REFERENCE_COUNT,
    EVENT_COMMAND_EXECUTION_STATUS,
    EVENT_CONTEXT,
    PROFILING_COMMAND_QUEUED = 0x1280,
    PROFILING_COMMAND_END = 0x1283,
};

enum command_type {
    COMMAND_NDRANGE_KERNEL = 0x11F0,
    COMMAND_READ_BUFFER = 0x11F3,
    COMMAND_WRITE_BUFFER,
    COMMAND_COPY_BUFFER,
    COMMAND_READ_IMAGE,
    COMMAND_WRITE_IMAGE,
    COMMAND_COPY_IMAGE,
    COMMAND_COPY_IMAGE_TO_BUFFER,
    COMMAND_COPY_BUFFER_TO_IMAGE,
    COMMAND_MAP_BUFFER,
    COMMAND_MAP_IMAGE,
    COMMAND_UNMAP_MEM_OBJECT,
    COMMAND_MARKER,
    COMMAND_READ_BUFFER_RECT = 0x1201,
    COMMAND_WRITE_BUFFER_RECT,
    COMMAND_COPY_BUFFER_RECT,
    COMMAND_USER,
    COMMAND_BARRIER,
    COMMAND_FILL_BUFFER = 0x1207,
    COMMAND_FILL_IMAGE,
};

enum { TYPE_DEFAULT = 1, TYPE_ALL = 0xFFFFFFFF };
enum { QUEUE_OUT_OF_ORDER = 1, QUEUE_PROFILING = 2 };
enum { MEM_USE_HOST_PTR = 1 << 3, MEM_ALLOC_HOST_PTR = 1 << 4, MEM_COPY_HOST_PTR = 1 << 5, MEM_HOST_ACCESS = 7 << 7 };
enum { BUILD_SUCCESS = 0, BUILD_NONE = -1, BUILD_ERROR = -2 };
enum { COMPLETE = 0, SUBMITTED = 2 };
enum { MEM_OBJECT_IMAGE2D = 0x10F1, MEM_OBJECT_IMAGE1D_BUFFER = 0x10F6 };
enum { ADDRESS_REPEAT = 0x1133, ADDRESS_MIRRORED_REPEAT };

typedef struct object Object;
typedef struct device Device;
typedef struct context Context;
typedef struct queue Queue;
typedef struct memory Memory;
typedef struct program Program;
typedef struct kernel Kernel;
typedef struct event Event;

typedef struct {
    size_t origin, size;
} Region;

typedef struct {
    uint32_t order, type;
} ImageFormat;

typedef struct {
    uint32_t type;
    size_t width, height, depth, array_size, row_pitch, slice_pitch;
    uint32_t mip_levels, samples;
    Memory *buffer;
} ImageDescription;

#define QUERY uint32_t query, size_t capacity, void *value, size_t *size
#define PASS_QUERY query, capacity, value, size
#define EVENTS uint32_t wait_count, Event *const *wait_list, Event **event
#define WAIT_LIST wait_count, wait_list
#define NO_EVENTS 0, NULL, NULL
/* The first side is the buffer or the source, and the second the host or the target. */
#define RECTANGLE \
    const size_t *origin, const size_t *second_origin, const size_t *region, size_t row_pitch, size_t slice_pitch, \
        size_t second_row_pitch, size_t second_slice_pitch
#define PASS_RECTANGLE origin, second_origin, region, row_pitch, slice_pitch, second_row_pitch, second_slice_pitch

/* Slot in the ICD dispatch table, the version that brought it, result, name without "cl", parameters. */
#define ENTRY_POINTS(X) \
    X(1, 10, int, GetPlatformInfo, Object *, QUERY) \
    X(2, 10, int, GetDeviceIDs, Object *, uint64_t, uint32_t, Device **, uint32_t *) \
    X(3, 10, int, GetDeviceInfo, Device *, QUERY) \
    X(4, 10, Context *, CreateContext, const intptr_t *, uint32_t, Device *const *, void *, void *, int *) \
    X(5, 10, Context *, CreateContextFromType, const intptr_t *, uint64_t, void *, void *, int *) \
    X(8, 10, int, GetContextInfo, Context *, QUERY) \
    X(9, 10, Queue *, CreateCommandQueue, Context *, Device *, uint64_t, int *) \
    X(12, 10, int, GetCommandQueueInfo, Queue *, QUERY) \
    X(14, 10, Memory *, CreateBuffer, Context *, uint64_t, size_t, void *, int *) \
    X(15, 10, Memory *, CreateImage2D, Context *, uint64_t, const ImageFormat *, size_t, size_t, size_t, \
      void *, int *) \
    X(19, 10, int, GetSupportedImageFormats, Context *, uint64_t, uint32_t, uint32_t, ImageFormat *, \
      uint32_t *) \
    X(20, 10, int, GetMemObjectInfo, Memory *, QUERY) \
    X(21, 10, int, GetImageInfo, Memory *, QUERY) \
    X(22, 10, Memory *, CreateSampler, Context *, uint32_t, uint32_t, uint32_t, int *) \
    X(26, 10, Program *, CreateProgramWithSource, Context *, uint32_t, const char **, const size_t *, int *) \
    X(27, 10, Program *, CreateProgramWithBinary, Context *, uint32_t, Device *const *, const size_t *, \
      const char **, int *, int *) \
    X(30, 10, int, BuildProgram, Program *, uint32_t, Device *const *, const char *, \
      void (*)(Program *, void *), void *) \
    X(32, 10, int, GetProgramInfo, Program *, QUERY) \
    X(33, 10, int, GetProgramBuildInfo, Program *, Device *, QUERY) \
    X(34, 10, Kernel *, CreateKernel, Program *, const char *, int *) \
    X(35, 10, int, CreateKernelsInProgram, Program *, uint32_t, Kernel **, uint32_t *) \
    X(38, 10, int, SetKernelArg, Kernel *, uint32_t, size_t, const void *) \
    X(39, 10, int, GetKernelInfo, Kernel *, QUERY) \
    X(40, 10, int, GetKernelWorkGroupInfo, Kernel *, Device *, QUERY) \
    X(41, 10, int, WaitForEvents, uint32_t, Event *const *) \
    X(42, 10, int, GetEventInfo, Event *, QUERY) \
    X(45, 10, int, GetEventProfilingInfo, Event *, QUERY) \
    X(47, 10, int, Finish, Queue *) \
    X(48, 10, int, EnqueueReadBuffer, Queue *, Memory *, uint32_t, size_t, size_t, void *, EVENTS) \
    X(49, 10, int, EnqueueWriteBuffer, Queue *, Memory *, uint32_t, size_t, size_t, const void *, EVENTS) \
    X(50, 10, int, EnqueueCopyBuffer, Queue *, Memory *, Memory *, size_t, size_t, size_t, EVENTS) \
    X(51, 10, int, EnqueueReadImage, Queue *, Memory *, uint32_t, const size_t *, const size_t *, size_t, \
      size_t, void *, EVENTS) \
    X(52, 10, int, EnqueueWriteImage, Queue *, Memory *, uint32_t, const size_t *, const size_t *, size_t, \
      size_t, const void *, EVENTS) \
    X(53, 10, int, EnqueueCopyImage, Queue *, Memory *, Memory *, const size_t *, const size_t *, \
      const size_t *, EVENTS) \
    X(54, 10, int, EnqueueCopyImageToBuffer, Queue *, Memory *, Memory *, const size_t *, const size_t *, \
      size_t, EVENTS) \
    X(55, 10, int, EnqueueCopyBufferToImage, Queue *, Memory *, Memory *, size_t, const size_t *, \
      const size_t *, EVENTS) \
    X(56, 10, void *, EnqueueMapBuffer, Queue *, Memory *, uint32_t, uint64_t, size_t, size_t, EVENTS, int *) \
    X(57, 10, void *, EnqueueMapImage, Queue *, Memory *, uint32_t, uint64_t, const size_t *, const size_t *, \
      size_t *, size_t *, EVENTS, int *) \
    X(58, 10, int, EnqueueUnmapMemObject, Queue *, Memory *, void *, EVENTS) \
    X(59, 10, int, EnqueueNDRangeKernel, Queue *, Kernel *, uint32_t, const size_t *, const size_t *, \
      const size_t *, EVENTS) \
    X(62, 10, int, EnqueueMarker, Queue *, Event **) \
    X(82, 11, Memory *, CreateSubBuffer, Memory *, uint64_t, uint32_t, const Region *, int *) \
    X(84, 11, Event *, CreateUserEvent, Context *, int *) \
    X(85, 11, int, SetUserEventStatus, Event *, int) \
    X(86, 11, int, EnqueueReadBufferRect, Queue *, Memory *, uint32_t, RECTANGLE, void *, EVENTS) \
    X(87, 11, int, EnqueueWriteBufferRect, Queue *, Memory *, uint32_t, RECTANGLE, const void *, EVENTS) \
    X(88, 11, int, EnqueueCopyBufferRect, Queue *, Memory *, Memory *, RECTANGLE, EVENTS) \
    X(96, 12, Memory *, CreateImage, Context *, uint64_t, const ImageFormat *, const ImageDescription *, \
      void *, int *) \
    X(98, 12, int, CompileProgram, Program *, uint32_t, Device *const *, const char *, uint32_t, \
      Program *const *, const char **, void *, void *) \
    X(99, 12, Program *, LinkProgram, Context *, uint32_t, Device *const *, const char *, uint32_t, \
      Program *const *, void *, void *, int *) \
    X(101, 12, int, GetKernelArgInfo, Kernel *, uint32_t, QUERY) \
    X(102, 12, int, EnqueueFillBuffer, Queue *, Memory *, const void *, size_t, size_t, size_t, EVENTS) \
    X(103, 12, int, EnqueueFillImage, Queue *, Memory *, const void *, const size_t *, const size_t *, EVENTS) \
    X(105, 12, int, EnqueueMarkerWithWaitList, Queue *, EVENTS) \
    X(106, 12, int, EnqueueBarrierWithWaitList, Queue *, EVENTS) \
    X(123, 20, Queue *, CreateCommandQueueWithProperties, Context *, Device *, const uint64_t *, int *) \
    X(138, 21, Program *, CreateProgramWithIL, Context *, const void *, size_t, int *)

/* Entry points that share an implementation: slot, version, name, implementation. */
#define SHARED_ENTRY_POINTS(X) \
    X(6, 10, RetainContext, retain) \
    X(7, 10, ReleaseContext, release) \
    X(10, 10, RetainCommandQueue, retain) \
    X(11, 10, ReleaseCommandQueue, release) \
    X(17, 10, RetainMemObject, retain) \
    X(18, 10, ReleaseMemObject, release) \
    X(23, 10, RetainSampler, retain) \
    X(24, 10, ReleaseSampler, release) \
    X(28, 10, RetainProgram, retain) \
    X(29, 10, ReleaseProgram, release) \
    X(36, 10, RetainKernel, retain) \
    X(37, 10, ReleaseKernel, release) \
    X(43, 10, RetainEvent, retain) \
    X(44, 10, ReleaseEvent, release) \
    X(46, 10, Flush, succeed) \
    X(63, 10, EnqueueWaitForEvents, succeed) \
    X(64, 10, EnqueueBarrier, succeed) \
    X(94, 12, RetainDevice, succeed) \
    X(95, 12, ReleaseDevice, succeed) \
    X(100, 10, UnloadPlatformCompiler, succeed) \
    X(107, 10, GetExtensionFunctionAddressForPlatform, find_extension)

#define NAME_SLOT(slot, version, result, name, ...) SLOT_##name = slot,
#define NAME_SHARED_SLOT(slot, version, name, implementation) SLOT_##name = slot,
enum { ENTRY_POINTS(NAME_SLOT) SHARED_ENTRY_POINTS(NAME_SHARED_SLOT) SLOT_COUNT = 192 };
