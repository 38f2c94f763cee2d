/* A stand-in for libnvidia-ml.so.1 that answers from its settings. A handle is the GPU's "pci" setting. */
#include "settings.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SUCCESS, UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6, INSUFFICIENT_SIZE };
enum { CLOCK_MEMORY = 2, ECC_CORRECTED = 0, THRESHOLD_SLOWDOWN = 1 };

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

static const struct setting *settings;

int nvmlInitWithFlags(unsigned flags) {
    (void)flags;
    if (!settings) settings = read_settings(own_library());
    if (find_setting(settings, "crash", ANY)) {
        prctl(PR_SET_DUMPABLE, 0);
        raise(SIGSEGV);
    }
    while (find_setting(settings, "hang", ANY)) pause();
    return SUCCESS;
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
    *value = found ? found->first : 0;
    if (found && find_setting(found->next, key, gpu->device)) strcpy(((struct setting *)found)->key, "answered");
    return found ? SUCCESS : NOT_SUPPORTED;
}

static int reading(Gpu gpu, const char *key, unsigned *value) {
    uint64_t wide;
    int status = wide_reading(gpu, key, &wide);
    *value = wide;
    return status;
}

#define READING(name, key) \
    int nvmlDeviceGet##name(Gpu gpu, unsigned *value) { return reading(gpu, key, value); }

READING(PowerUsage, "power_mw")
READING(EnforcedPowerLimit, "power_limit_mw")
READING(CurrPcieLinkGeneration, "pcie_generation")
READING(MaxPcieLinkGeneration, "pcie_max_generation")
READING(CurrPcieLinkWidth, "pcie_width")
READING(MaxPcieLinkWidth, "pcie_max_width")
READING(MemoryBusWidth, "bus_width")
READING(ComputeMode, "compute_mode")
READING(DisplayActive, "display_active")

int nvmlDeviceGetTemperature(Gpu gpu, unsigned sensor, unsigned *value) {
    return sensor ? INVALID_ARGUMENT : reading(gpu, "temperature", value);
}

int nvmlDeviceGetTemperatureV(Gpu gpu, unsigned version_sensor_value[3]) {
    return nvmlDeviceGetTemperature(gpu, version_sensor_value[1], &version_sensor_value[2]);
}

int nvmlDeviceGetTemperatureThreshold(Gpu gpu, unsigned threshold, unsigned *value) {
    return threshold == THRESHOLD_SLOWDOWN ? reading(gpu, "slowdown_temperature", value) : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxClockInfo(Gpu gpu, unsigned clock, unsigned *value) {
    return clock == CLOCK_MEMORY ? reading(gpu, "memory_clock_mhz", value) : NOT_SUPPORTED;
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
