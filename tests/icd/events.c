/* The course of a command, and the event that tells of it.
 *
 * A command has ended on the backend before its enqueue call returns. That lets faults change memory
 * between any two commands, and makes honest event times agree with the wall clock. The exception is a command
 * that waits for a user event: it and all later commands of its context are held until that event is set.
 */
#include "driver.h"

#include <time.h>

enum { NANOSECONDS = 1000000000, TIMER_ERROR = 40 };

struct event {
    Object object;
    enum command_type type;
    uint64_t start, end;
    Context *context;
    void *real;   /* Of a user event, until it is set. */
    bool is_held; /* A command that had to wait for a user event, or a user event that one waits for. */
};

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static void hold_until(Event *event) {
    if (!event->real || event->is_held) return;
    event->is_held = true;
    event->context->awaited_user_events++;
    REAL(EnqueueBarrierWithWaitList)(real_queue(event->context), 1, (Event **)&event->real, NULL);
}

/* Whether the backend is to run the command. Either way, finish() comes next. */
bool begin(struct command *command, uint32_t wait_count, Event *const *wait_list) {
    take_driver_lock();
    for (uint32_t i = 0; i < wait_count && !mishandles("user-event", command->queue); i++) hold_until(wait_list[i]);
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
    sleep_until(due);
    return due > end ? due : end;
}

int finish(struct command *command, Event **event) {
    Context *context = command->queue->object.parent;
    bool is_held = context->awaited_user_events, ran = command->real_queue && !is_held;
    if (!command->status && ran) command->status = REAL(Finish)(command->real_queue);
    if (command->status) return command->status;
    for (int i = 0; ran && i < MAX_ARGUMENTS; i++)
        if (command->memories[i]) corrupt(command->memories[i]);
    uint64_t end = throttle(command);
    const Device *device = command->queue->object.device;
    if (command->throttled_bytes && fault("log-commands", device)) {
        char text[128];
        snprintf(text, sizeof text, "%d %d %.0f %.0f %.0f", (int)device->index, (int)command->type,
                 (double)command->throttled_bytes, (double)command->start, (double)end);
        append_text("commands", text);
    }
    if (event) {
        *event = create(sizeof **event, command->queue, NULL, NULL);
        (*event)->type = command->type;
        (*event)->start = command->start;
        (*event)->end = end;
        (*event)->context = context;
        (*event)->is_held = is_held;
    }
    return SUCCESS;
}

static int mark(Queue *queue, enum command_type type, EVENTS) {
    struct command command = {queue, type, .idle = true};
    begin(&command, WAIT_LIST);
    return finish(&command, event);
}

int EnqueueMarker(Queue *queue, Event **event) { return mark(queue, COMMAND_MARKER, 0, NULL, event); }

int EnqueueMarkerWithWaitList(Queue *queue, EVENTS) { return mark(queue, COMMAND_MARKER, WAIT_LIST, event); }

int EnqueueBarrierWithWaitList(Queue *queue, EVENTS) { return mark(queue, COMMAND_BARRIER, WAIT_LIST, event); }

Event *CreateUserEvent(Context *context, int *error) {
    if (!load_backend()) return fail(OUT_OF_RESOURCES, error);
    void *real = REAL(CreateUserEvent)(backend.context, error);
    if (!real) return NULL;
    Event *event = create(sizeof *event, context, NULL, error);
    *event = (Event){event->object, COMMAND_USER, .context = context, .real = real};
    return event;
}

int SetUserEventStatus(Event *event, int status) {
    if (!event->real) return INVALID_OPERATION;
    status = REAL(SetUserEventStatus)(event->real, status);
    if (event->is_held && !--event->context->awaited_user_events) REAL(Finish)(real_queue(event->context));
    RELEASE_REAL(Event, event->real);
    event->real = NULL;
    event->is_held = false;
    return status;
}

int Finish(Queue *queue) { return inject("wait", queue->object.device); }

int WaitForEvents(uint32_t count, Event *const *events) {
    return count ? inject("wait", events[0]->object.device) : INVALID_VALUE;
}

int GetEventInfo(Event *event, QUERY) {
    bool waits = event->real || (event->is_held && event->context->awaited_user_events);
    switch (query) {
    case EVENT_COMMAND_QUEUE: return REPLY(void *, event->type == COMMAND_USER ? NULL : event->object.parent);
    case EVENT_COMMAND_TYPE: return REPLY(uint32_t, event->type);
    case EVENT_REFERENCE_COUNT: return REPLY(uint32_t, event->object.references);
    case EVENT_COMMAND_EXECUTION_STATUS: return REPLY(int32_t, waits ? SUBMITTED : COMPLETE);
    case EVENT_CONTEXT: return REPLY(void *, event->context);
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
    if (event->type == COMMAND_USER || !(queue->properties & QUEUE_PROFILING)) return PROFILING_INFO_NOT_AVAILABLE;
    if (query < PROFILING_COMMAND_QUEUED || query > PROFILING_COMMAND_END) return INVALID_VALUE;
    uint64_t time = query == PROFILING_COMMAND_END ? event->end : event->start;
    return REPLY(uint64_t, device_time(event->object.device, time));
}
