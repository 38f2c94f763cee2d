/* Each work-item does one operation on the cell at its place. Local cells are a copy of the group's own. */
kernel void $NAME(uint operation, global $T *cells, global const uint *places, global const $T *operands,
                  global $T *returned)
{
    local $T shared[$GROUP];
    const size_t id = get_local_id(0), item = get_global_id(0);
    if ($IS_LOCAL) shared[id] = cells[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    $CELL *cell = ($CELL *)($CELLS + ($IS_LOCAL ? places[item] % $GROUP : places[item]));
    $T x = operands[item], seen = x, old = 0;
    switch (operation) {
$CALLS
    }
    returned[item] = old;
    barrier(CLK_LOCAL_MEM_FENCE);
    if ($IS_LOCAL) cells[item] = shared[id];
}
