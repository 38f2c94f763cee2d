/* The course of a command, and the event that tells of it.
 *
 * A command has ended on the backend before its enqueue call returns. That lets faults change memory
 * between any two commands, and makes honest event times agree with the wall clock.
 */
#include "driver.h"

#include <time.h>

enum { NANOSECONDS = 1000000000, TIMER_ERROR = 40 };

struct event {
    Object object;
    enum command_type type;
    uint64_t start, end;
};

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* Whether the backend is to run the command. Either way, finish() comes next. */
bool begin(struct command *command) {
    take_driver_lock();
    const struct setting *limit = fault("lazy-allocation-limit", command->queue->object.device);
    for (int i = 0; limit && i < MAX_ARGUMENTS; i++)
        if (command->memories[i] && command->memories[i]->size > limit->first)
            command->status = MEM_OBJECT_ALLOCATION_FAILURE;
    if (has_vanished(command->queue->object.device)) command->status = OUT_OF_RESOURCES;
    if (!command->status && !command->idle) command->real_queue = real_queue(command->queue->object.parent);
    command->start = now();
    return command->real_queue;
}

/* Waits out a `throttle`, and gives the time at which the command counts as ended. */
static uint64_t throttle(const struct command *command) {
    const struct setting *rate = fault("throttle", command->queue->object.device);
    uint64_t end = now();
    if (!rate || command->idle) return end;
    uint64_t due = command->start + (uint64_t)((double)command->throttled_bytes * NANOSECONDS / rate->first);
    struct timespec deadline = {due / NANOSECONDS, due % NANOSECONDS};
    while (now() < due) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    return due > end ? due : end;
}

int finish(struct command *command, Event **event) {
    if (!command->status && command->real_queue) command->status = REAL(Finish)(command->real_queue);
    if (command->status) return command->status;
    for (int i = 0; command->real_queue && i < MAX_ARGUMENTS; i++)
        if (command->memories[i]) corrupt(command->memories[i]);
    uint64_t end = throttle(command);
    if (event) {
        *event = create(sizeof **event, command->queue, NULL, NULL);
        (*event)->type = command->type;
        (*event)->start = command->start;
        (*event)->end = end;
    }
    return SUCCESS;
}

static int mark(Queue *queue, enum command_type type, Event **event) {
    struct command command = {queue, type, .idle = true};
    begin(&command);
    return finish(&command, event);
}

int EnqueueMarker(Queue *queue, Event **event) { return mark(queue, COMMAND_MARKER, event); }

int EnqueueMarkerWithWaitList(Queue *queue, EVENTS) { return mark(queue, COMMAND_MARKER, event); }

int EnqueueBarrierWithWaitList(Queue *queue, EVENTS) { return mark(queue, COMMAND_BARRIER, event); }

int Finish(Queue *queue) { return inject("wait", queue->object.device); }

int WaitForEvents(uint32_t count, Event *const *events) {
    return count ? inject("wait", events[0]->object.device) : INVALID_VALUE;
}

int GetEventInfo(Event *event, QUERY) {
    Queue *queue = event->object.parent;
    switch (query) {
    case EVENT_COMMAND_QUEUE: return REPLY(void *, queue);
    case EVENT_COMMAND_TYPE: return REPLY(uint32_t, event->type);
    case EVENT_REFERENCE_COUNT: return REPLY(uint32_t, event->object.references);
    case EVENT_COMMAND_EXECUTION_STATUS: return REPLY(int32_t, COMPLETE);
    case EVENT_CONTEXT: return REPLY(void *, queue->object.parent);
    default: return INVALID_VALUE;
    }
}

/* The whole clock is wrong, so that spans across several events are as wrong as single ones. */
static uint64_t device_time(const Device *device, uint64_t time) {
    const struct setting *timer = fault("timer", device);
    if (!timer) return time;
    if (!strcmp(timer->text, "negative")) return INT64_MAX / 2 - time;
    if (!strcmp(timer->text, "fast")) return time / TIMER_ERROR;
    if (!strcmp(timer->text, "slow")) return time * TIMER_ERROR;
    return 0;
}

int GetEventProfilingInfo(Event *event, QUERY) {
    const Queue *queue = event->object.parent;
    if (!(queue->properties & QUEUE_PROFILING)) return PROFILING_INFO_NOT_AVAILABLE;
    if (query < PROFILING_COMMAND_QUEUED || query > PROFILING_COMMAND_END) return INVALID_VALUE;
    uint64_t time = query == PROFILING_COMMAND_END ? event->end : event->start;
    return REPLY(uint64_t, device_time(event->object.device, time));
}
