/* Each group copies its $COUNT elements in, plainly and by a stride, and copies both out the other way. */
kernel void async_$T(global const $T *source, uint stride, global $T *gathered, global $T *scattered)
{
    local $T plain[$COUNT], strided[$COUNT];
    const size_t first = get_group_id(0) * $COUNT;
    prefetch(source + first, $COUNT);
    event_t events[2];
    events[0] = async_work_group_copy(plain, source + first, 5, 0);
    events[0] = async_work_group_copy(plain + 5, source + first + 5, $COUNT - 5, events[0]);
    events[1] = async_work_group_strided_copy(strided, source + first * stride, $COUNT, stride, 0);
    wait_group_events(2, events);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_local_id(0); i < $COUNT; i += get_local_size(0)) strided[$COUNT - 1 - i] += plain[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    events[0] = async_work_group_copy(gathered + first, strided, $COUNT, 0);
    events[1] = async_work_group_strided_copy(scattered + first * stride, plain, $COUNT, stride, 0);
    wait_group_events(2, events);
}
