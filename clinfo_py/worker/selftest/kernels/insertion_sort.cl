/* Each work-item sorts $LENGTH records by their keys, and keeps the order of equal ones. */
typedef struct {
    char key;
    uint payload;
} Record;

kernel void insertion_sort(global char *keys, global uint *payloads)
{
    Record records[$LENGTH];
    const size_t first = get_global_id(0) * $LENGTH;
    for (int count = 0; count < $LENGTH; count++) {
        const Record next = {keys[first + count], payloads[first + count]};
        Record *hole = records + count;
        for (; hole != records && hole[-1].key > next.key; hole--) *hole = hole[-1];
        *hole = next;
    }
    for (int i = 0; i < $LENGTH; i++) keys[first + i] = records[i].key, payloads[first + i] = records[i].payload;
}
