/* A stand-in for libnvidia-ml.so.1 that answers from its settings. A handle is the GPU's "pci" setting. */
#include "settings.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS, UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6, INSUFFICIENT_SIZE };
enum { CLOCK_MEMORY = 2, ECC_CORRECTED = 0, THRESHOLD_SLOWDOWN = 1, THRESHOLD_MEMORY = 2 };
enum { FIELD_MEMORY_TEMPERATURE = 82, FIELD_RECOVERY_ACTION = 230 };

typedef const struct setting *Gpu;

struct memory {
    uint64_t total, free, used;
};

struct memory_v2 {
    unsigned version;
    uint64_t total, reserved, free, used;
};

struct process {
    unsigned pid;
    uint64_t used_memory;
    unsigned gpu_instance, compute_instance;
};

struct field {
    unsigned id, scope;
    int64_t time, latency;
    unsigned type, status;
    uint64_t value;
};

struct sram {
    unsigned version;
    uint64_t lifetime[3], parity, uncorrected, corrected, buckets[5];
    unsigned threshold_exceeded;
};

struct fabric {
    char cluster[16];
    unsigned status, clique;
    unsigned char state;
};

static const struct setting *settings;

int nvmlInitWithFlags(unsigned flags) {
    (void)flags;
    if (!settings) settings = read_settings(own_library());
    if (find_setting(settings, "crash", ANY)) {
        forgo_core_dump();
        *(volatile int *volatile){NULL} = 0;
    }
    while (find_setting(settings, "hang", ANY)) sleep(1);
    const struct setting *error = find_setting(settings, "start_error", 0);
    return error ? error->first : SUCCESS;
}

int nvmlShutdown(void) { return SUCCESS; }

const char *nvmlErrorString(int error) {
    switch (error) {
    case SUCCESS: return "Success";
    case UNINITIALIZED: return "Uninitialized";
    case INVALID_ARGUMENT: return "Invalid Argument";
    case NOT_SUPPORTED: return "Not Supported";
    case NOT_FOUND: return "Not Found";
    case INSUFFICIENT_SIZE: return "Insufficient Size";
    default: return "Unknown Error";
    }
}

/* NVML takes a domain of four digits or eight, in either case. */
static bool parse_address(const char *text, unsigned parts[4]) {
    return sscanf(text, "%x:%x:%x.%x", &parts[0], &parts[1], &parts[2], &parts[3]) == 4;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, Gpu *gpu) {
    unsigned wanted[4], found[4];
    if (!parse_address(address, wanted)) return INVALID_ARGUMENT;
    for (*gpu = settings; *gpu; *gpu = (*gpu)->next)
        if (parse_address((*gpu)->text, found) && !memcmp(wanted, found, sizeof found)) return SUCCESS;
    return NOT_FOUND;
}

static int wide_reading(Gpu gpu, const char *key, uint64_t *value) {
    const struct setting *found = find_setting(settings, key, gpu->device);
    const struct setting *error = find_setting(settings, "error", gpu->device);
    *value = found ? found->first : 0;
    if (found && find_setting(found->next, key, gpu->device)) strcpy(((struct setting *)found)->key, "answered");
    return error ? (int)error->first : found ? SUCCESS : NOT_SUPPORTED;
}

static int reading(Gpu gpu, const char *key, unsigned *value) {
    uint64_t wide;
    int status = wide_reading(gpu, key, &wide);
    *value = wide;
    return status;
}

#define READING(name, key) \
    int nvmlDeviceGet##name(Gpu gpu, unsigned *value) { return reading(gpu, key, value); }

int nvmlDeviceGetDriverModel_v2(Gpu gpu, unsigned *current, unsigned *pending) {
    *pending = 0;
    return reading(gpu, "driver_model", current);
}

READING(PowerUsage, "power_mw")
READING(EnforcedPowerLimit, "power_limit_mw")
READING(CurrPcieLinkGeneration, "pcie_generation")
READING(MaxPcieLinkGeneration, "pcie_max_generation")
READING(CurrPcieLinkWidth, "pcie_width")
READING(MaxPcieLinkWidth, "pcie_max_width")
READING(MemoryBusWidth, "bus_width")
READING(ComputeMode, "compute_mode")
READING(DisplayActive, "display_active")
READING(PowerManagementDefaultLimit, "default_power_limit_mw")
READING(PcieReplayCounter, "pcie_replays")
READING(RetiredPagesPendingStatus, "retirement_pending")
READING(C2cModeInfoV, "c2c")
READING(PersistenceMode, "persistence")

int nvmlDeviceGetMigMode(Gpu gpu, unsigned *current, unsigned *pending) {
    int status = reading(gpu, "mig", current);
    *pending = *current;
    return status;
}

int nvmlDeviceGetRemappedRows(Gpu gpu, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
    *corrected = 0;
    reading(gpu, "remap_pending", pending);
    reading(gpu, "remap_failed", failed);
    return reading(gpu, "remapped_rows", uncorrected);
}

int nvmlDeviceGetRetiredPages(Gpu gpu, unsigned cause, unsigned *count, uint64_t *pages) {
    (void)pages;
    int status = reading(gpu, "retired_pages", count);
    if (cause) *count = 0;
    return status;
}

int nvmlDeviceGetSramEccErrorStatus(Gpu gpu, struct sram *sram) {
    reading(gpu, "sram_threshold_exceeded", &sram->threshold_exceeded);
    return wide_reading(gpu, "sram_uncorrected", &sram->uncorrected);
}

int nvmlDeviceGetRepairStatus(Gpu gpu, unsigned version_channel_cluster[3]) {
    return reading(gpu, "repair_pending", &version_channel_cluster[1]);
}

int nvmlDeviceGetUnrepairableMemoryFlag_v1(Gpu gpu, unsigned version_flag[2]) {
    return reading(gpu, "unrepairable", &version_flag[1]);
}

int nvmlDeviceValidateInforom(Gpu gpu) {
    unsigned answer;
    int status = reading(gpu, "inforom_status", &answer);
    return status ? status : (int)answer;
}

int nvmlDeviceGetNvLinkState(Gpu gpu, unsigned link, unsigned *is_up) {
    unsigned links, up;
    reading(gpu, "nvlinks", &links);
    reading(gpu, "nvlinks_up", &up);
    *is_up = link < up;
    return link < links ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetGpuFabricInfo(Gpu gpu, struct fabric *fabric) {
    unsigned state;
    int status = reading(gpu, "fabric_state", &state);
    fabric->state = state;
    return status;
}

int nvmlDeviceGetFieldValues(Gpu gpu, int count, struct field *fields) {
    for (struct field *field = fields; field < fields + count; field++) {
        const char *key = field->id == FIELD_MEMORY_TEMPERATURE ? "memory_temperature"
                          : field->id == FIELD_RECOVERY_ACTION  ? "recovery_action"
                                                                : "no such field";
        field->status = wide_reading(gpu, key, &field->value);
    }
    return SUCCESS;
}

int nvmlDeviceGetTemperature(Gpu gpu, unsigned sensor, unsigned *value) {
    return sensor ? INVALID_ARGUMENT : reading(gpu, "temperature", value);
}

int nvmlDeviceGetTemperatureV(Gpu gpu, unsigned version_sensor_value[3]) {
    return nvmlDeviceGetTemperature(gpu, version_sensor_value[1], &version_sensor_value[2]);
}

int nvmlDeviceGetTemperatureThreshold(Gpu gpu, unsigned threshold, unsigned *value) {
    if (threshold == THRESHOLD_MEMORY) return reading(gpu, "memory_temperature_limit", value);
    return threshold == THRESHOLD_SLOWDOWN ? reading(gpu, "slowdown_temperature", value) : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxClockInfo(Gpu gpu, unsigned clock, unsigned *value) {
    return reading(gpu, clock == CLOCK_MEMORY ? "memory_clock_mhz" : "highest_core_clock_mhz", value);
}

int nvmlDeviceGetNumGpuCores(Gpu gpu, unsigned *value) { return reading(gpu, "cores", value); }

int nvmlDeviceGetClockInfo(Gpu gpu, unsigned clock, unsigned *value) {
    return clock == CLOCK_MEMORY ? NOT_SUPPORTED : reading(gpu, "core_clock_mhz", value);
}

int nvmlDeviceGetUtilizationRates(Gpu gpu, unsigned core_and_memory[2]) {
    core_and_memory[1] = 0;
    return reading(gpu, "utilization", &core_and_memory[0]);
}

int nvmlDeviceGetCurrentClocksEventReasons(Gpu gpu, uint64_t *value) {
    return wide_reading(gpu, "throttle_reasons", value);
}

int nvmlDeviceGetTotalEccErrors(Gpu gpu, unsigned type, unsigned counter, uint64_t *value) {
    (void)counter;
    return wide_reading(gpu, type == ECC_CORRECTED ? "ecc_corrected" : "ecc_uncorrected", value);
}

int nvmlDeviceGetMemoryInfo(Gpu gpu, struct memory *memory) {
    int total_status = wide_reading(gpu, "memory_total", &memory->total);
    int used_status = wide_reading(gpu, "memory_used", &memory->used);
    memory->free = memory->total - memory->used;
    return total_status ? total_status : used_status;
}

int nvmlDeviceGetMemoryInfo_v2(Gpu gpu, struct memory_v2 *memory) {
    struct memory plain;
    int status = nvmlDeviceGetMemoryInfo(gpu, &plain);
    *memory = (struct memory_v2){memory->version, plain.total, 0, plain.free, plain.used};
    return status;
}

int nvmlDeviceGetComputeRunningProcesses_v3(Gpu gpu, unsigned *count, struct process *processes) {
    enum { FIRST_PID = 5000000 }; /* Beyond any that Linux gives out. */
    unsigned capacity = *count;
    int status = reading(gpu, "processes", count);
    if (status) return status;
    if (capacity < *count) return INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < *count; i++) processes[i] = (struct process){FIRST_PID + i, 1 << 20, ~0u, ~0u};
    return SUCCESS;
}
