/* Programs. They reach the backend only when built, so a build can fail without one.
 *
 * A program's binary is its source: an application's binary cache then cannot hide a fault.
 */
#include "driver.h"

/* A kernel launched on half of its range must see all of it, or a strided loop would do the missing work. */
static const char pretend_double_range[] =
    "#define get_global_size(d) (get_global_size(d) * ((d) ? 1 : 2))\n"
    "#define get_num_groups(d) (get_num_groups(d) * ((d) ? 1 : 2))\n";

static void forget_build(Program *program) {
    RELEASE_REAL(Program, program->real);
    RELEASE_REAL(Program, program->real_halved);
    free(program->options);
    *program = (Program){program->object, program->source, .build_status = BUILD_NONE, .own_log = ""};
}

static int destroy_program(void *self) {
    Program *program = self;
    forget_build(program);
    free(program->source);
    return SUCCESS;
}

Program *CreateProgramWithSource(Context *context, uint32_t count, const char **parts, const size_t *lengths,
                                 int *error) {
    Program *program = create(sizeof *program, context, destroy_program, error);
    struct text source;
    open_text(&source);
    for (uint32_t i = 0; i < count; i++)
        fwrite(parts[i], 1, lengths && lengths[i] ? lengths[i] : strlen(parts[i]), source.stream);
    program->source = close_text(&source);
    forget_build(program);
    return program;
}

Program *CreateProgramWithBinary(Context *context, uint32_t count, Device *const *devices, const size_t *lengths,
                                 const char **binaries, int *statuses, int *error) {
    if (statuses) memset(statuses, 0, count * sizeof *statuses);
    return CreateProgramWithSource(context, 1, binaries, lengths, error);
}

/* Takes SPIR-V up to 1.2, in the host's byte order. Each entry point becomes an empty kernel of that name. */
Program *CreateProgramWithIL(Context *context, const void *module, size_t length, int *error) {
    enum { MAGIC = 0x07230203, NEWEST = 0x10200, HEADER_WORDS = 5, OP_ENTRY_POINT = 15, WORDS_BEFORE_NAME = 3 };
    const uint32_t *words = module;
    size_t count = length / sizeof *words, at = HEADER_WORDS;
    if (count < HEADER_WORDS || words[0] != MAGIC || words[1] > NEWEST) return fail(INVALID_VALUE, error);
    struct text text;
    open_text(&text);
    for (size_t size; at < count && (size = words[at] >> 16) && at + size <= count; at += size)
        if ((words[at] & 0xFFFF) == OP_ENTRY_POINT && size > WORDS_BEFORE_NAME)
            fprintf(text.stream, "kernel void %.*s() {}\n", (int)((size - WORDS_BEFORE_NAME) * sizeof *words),
                    (const char *)&words[at + WORDS_BEFORE_NAME]);
    char *source = close_text(&text);
    Program *program = at == count ? CreateProgramWithSource(context, 1, (const char **)&source, NULL, error)
                                   : fail(INVALID_VALUE, error);
    free(source);
    return program;
}

static int build_real(const Program *program, const char *preamble, void **real) {
    char *source = miscompiled_source(program), *options = miscompiled_options(program);
    const char *parts[] = {preamble, source};
    int status;
    *real = REAL(CreateProgramWithSource)(backend.context, 2, parts, NULL, &status);
    if (!status) status = REAL(BuildProgram)(*real, 0, NULL, options, NULL, NULL);
    free(source);
    free(options);
    return status;
}

static int build(Program *program, uint32_t count, Device *const *devices) {
    for (uint32_t i = 0; i < count; i++) {
        if (!advertised(devices[i], DEVICE_COMPILER_AVAILABLE)) return COMPILER_NOT_AVAILABLE;
        int status = inject("build", devices[i]);
        if (!status) status = inject_for_source(devices[i], program->source);
        if (status) {
            program->own_log = "error: the test driver was told to fail this build\n";
            return status;
        }
    }
    if (!load_backend()) return OUT_OF_RESOURCES;
    int status = build_real(program, " ", &program->real);
    if (status || !fault("short-kernel", program->object.device)) return status;
    return build_real(program, pretend_double_range, &program->real_halved);
}

int BuildProgram(Program *program, uint32_t count, Device *const *devices, const char *options,
                 void (*notify)(Program *, void *), void *user_data) {
    take_driver_lock();
    Context *context = program->object.parent;
    forget_build(program);
    program->options = strdup(options ? options : "");
    int status = count ? build(program, count, devices) : build(program, context->device_count, context->devices);
    program->build_status = status ? BUILD_ERROR : BUILD_SUCCESS;
    if (notify) notify(program, user_data);
    return status;
}

int CompileProgram(Program *program, uint32_t count, Device *const *devices, const char *options, uint32_t header_count,
                   Program *const *headers, const char **header_names, void *notify, void *user_data) {
    if (header_count || notify) return INVALID_VALUE;
    if (!load_backend()) return OUT_OF_RESOURCES;
    forget_build(program);
    program->options = strdup(options ? options : "");
    char *source = miscompiled_source(program);
    int status;
    program->real = REAL(CreateProgramWithSource)(backend.context, 1, (const char **)&source, NULL, &status);
    free(source);
    return status ? status : REAL(CompileProgram)(program->real, 0, NULL, options, 0, NULL, NULL, NULL, NULL);
}

Program *LinkProgram(Context *context, uint32_t count, Device *const *devices, const char *options, uint32_t part_count,
                     Program *const *parts, void *notify, void *user_data, int *error) {
    if (!part_count || notify) return fail(INVALID_VALUE, error);
    Program *real_parts[part_count];
    for (uint32_t i = 0; i < part_count; i++) real_parts[i] = parts[i]->real;
    void *real = REAL(LinkProgram)(backend.context, 0, NULL, options, part_count, real_parts, NULL, NULL, error);
    if (!real) return NULL;
    Program *program = CreateProgramWithSource(context, 0, NULL, NULL, error);
    program->real = real;
    program->build_status = BUILD_SUCCESS;
    return program;
}

static int reply_binaries(const Program *program, QUERY) {
    const Context *context = program->object.parent;
    size_t length = strlen(program->source), lengths[context->device_count];
    for (uint32_t i = 0; i < context->device_count; i++) lengths[i] = length;
    if (query == PROGRAM_BINARY_SIZES) return REPLY_BYTES(lengths, sizeof lengths);
    char **binaries = value;
    for (uint32_t i = 0; binaries && i < context->device_count && i < capacity / sizeof *binaries; i++)
        if (binaries[i]) memcpy(binaries[i], program->source, length);
    if (size) *size = context->device_count * sizeof *binaries;
    return SUCCESS;
}

int GetProgramInfo(Program *program, QUERY) {
    take_driver_lock();
    Context *context = program->object.parent;
    switch (query) {
    case PROGRAM_REFERENCE_COUNT: return REPLY(uint32_t, program->object.references);
    case PROGRAM_CONTEXT: return REPLY(void *, context);
    case PROGRAM_NUM_DEVICES: return GetContextInfo(context, CONTEXT_NUM_DEVICES, capacity, value, size);
    case PROGRAM_DEVICES: return GetContextInfo(context, CONTEXT_DEVICES, capacity, value, size);
    case PROGRAM_SOURCE: return REPLY_TEXT(program->source);
    case PROGRAM_BINARY_SIZES:
    case PROGRAM_BINARIES: {
        int status = inject("binary", program->object.device);
        return status ? status : reply_binaries(program, PASS_QUERY);
    }
    default: return program->real ? REAL(GetProgramInfo)(program->real, PASS_QUERY) : INVALID_PROGRAM_EXECUTABLE;
    }
}

int GetProgramBuildInfo(Program *program, Device *device, QUERY) {
    take_driver_lock();
    if (program->real) return REAL(GetProgramBuildInfo)(program->real, backend.device, PASS_QUERY);
    switch (query) {
    case PROGRAM_BUILD_STATUS: return REPLY(int32_t, program->build_status);
    case PROGRAM_BUILD_OPTIONS: return REPLY_TEXT(program->options ? program->options : "");
    case PROGRAM_BUILD_LOG: return REPLY_TEXT(program->own_log);
    default: return INVALID_VALUE;
    }
}
