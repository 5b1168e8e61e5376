# Rows of counts, packed as common.h describes: (uint16 groups, int64 row offsets).

cdef extern from "kernels/frequent_rows.h" nogil:
    enum:
        MOST_VIEWS
    ctypedef struct Plan:
        int64_t most_occurrences
    void plan_frequent_rows(const View *views, int n_views, Plan *plan)
    void count_frequent(const int32_t *ids, int64_t length, const uint32_t *positions, int64_t n,
                        int64_t readable, int64_t width, const Plan *plan, uint32_t *row)
    uint16_t *pack_listed(uint32_t *row, const uint32_t *listed, int64_t n, uint64_t stride,
                          uint16_t *out)
    void move_listed(uint32_t *row, const uint32_t *listed, int64_t n, uint64_t stride,
                     uint64_t *wide_row, uint8_t *touched, uint8_t *touched_groups)
    const uint16_t *add_leading(const uint16_t *packed, const uint16_t *end, uint64_t columns,
                                uint64_t *next_column, uint64_t *total)

cdef enum:
    COLUMNS_PER_CONTEXT = 32  # searching so many costs as much as marking one context

_DAMAGED = "The co-occurrence counts are damaged."


cdef int add_packed(const uint16_t *packed, const uint16_t *end, uint64_t columns, uint64_t *row,
                    uint8_t *touched, uint8_t *touched_groups) noexcept nogil:
    cdef uint64_t next_column = 0, count
    while packed < end:
        packed = get_entry(packed, end, columns, &next_column, &count)
        if packed == NULL:
            return -1
        row[next_column - 1] += count
        touched[next_column - 1] = touched_groups[(next_column - 1) >> 6] = 1
    return 0


def count_rows(const int32_t[::1] ids, const uint32_t[::1] positions, const int64_t[::1] starts,
               const uint64_t[:, :, ::1] weights, const int64_t[::1] contexts, list addends,
               bint by_size=False, const int64_t[::1] widths=None, const int64_t[::1] strides=None,
               int64_t words=1 << 31):
    """Pack a row for each run positions[starts[r]:starts[r + 1]]: its windows, plus the addends.

    View v has weights[v, side, distance - 1], and contexts[v] columns and then a spare one.
    An addend is packed counts with no more rows than `starts` has. With `widths`, the right side of
    row r begins widths[r] tokens after each position, and not one. With `strides`, each of its
    windows counts strides[r] times. It saves time to know that all `ids` are below `words`.
    """
    cdef View views[MOST_VIEWS]
    cdef int n_views = contexts.shape[0], v, side
    cdef int64_t columns = 0, rows = starts.shape[0] - 1, r, a, n_addends = len(addends), reach = 0
    if n_views > MOST_VIEWS:
        raise ValueError("too many views")
    for v in range(n_views):
        views[v].first_column, views[v].contexts, views[v].width = columns, contexts[v], 1
        views[v].by_size = by_size and weights[v, 0, 0] != 0
        views[v].has_all = words <= contexts[v]
        columns += contexts[v] + 1
        for side in range(2):
            views[v].weights[side] = &weights[v, side, 0]
            views[v].window[side] = 0
            for a in range(weights.shape[2]):
                views[v].window[side] += weights[v, side, a] != 0
            reach += views[v].window[side]

    # Each addend as (address of its groups, address of its offsets, rows).
    cdef size_t[:, ::1] sources = np.empty((n_addends, 3), np.uintp)
    cdef const uint16_t[::1] groups
    cdef const int64_t[::1] ends
    cdef const uint16_t *source
    cdef const int64_t *bounds
    cdef int64_t added = 0
    for a in range(n_addends):
        groups, ends = addends[a]
        sources[a, 0], sources[a, 1] = <size_t>DATA(groups), <size_t>DATA(ends)
        sources[a, 2] = ends.shape[0] - 1
        added += ends[ends.shape[0] - 1] - ends[0]
    cdef uint64_t[::1] row = np.zeros(columns + 64, np.uint64)
    cdef uint32_t[::1] narrow_row = np.zeros(columns + 80, np.uint32)[16:]  # BREAK adds 0 before it
    cdef uint32_t[::1] listed = np.empty(columns + 64, np.uint32)
    cdef uint8_t[::1] touched = np.zeros(columns + 64, np.uint8)
    cdef uint8_t[::1] touched_groups = np.zeros(columns // 64 + 65, np.uint8)
    cdef int64_t[::1] offsets = np.zeros(rows + 1, np.int64)
    cdef int64_t worst_row = 2 * MOST_GROUPS * columns, first, n, n_listed
    room = min(2 * min(reach * (starts[rows] - starts[0]), rows * columns), 1 << 22)
    cdef uint16_t[::1] out = np.empty(room + added + worst_row, np.uint16)
    cdef bint is_packed, has_widths = widths is not None, has_strides = strides is not None
    cdef uint64_t stride
    cdef Plan plan
    with nogil:
        plan_frequent_rows(views, n_views, &plan)
        for r in range(rows):
            if offsets[r] + worst_row > out.shape[0]:
                with gil:
                    larger = np.empty(2 * out.shape[0], np.uint16)
                    larger[:offsets[r]] = out.base[:offsets[r]]
                    out = larger
            if has_widths:
                for v in range(n_views):
                    views[v].width = widths[r]
            first, is_packed, stride = starts[r], False, strides[r] if has_strides else 1
            while (plan.most_occurrences
                   and (starts[r + 1] - first) * reach * COLUMNS_PER_CONTEXT >= columns):
                n = min(starts[r + 1] - first, plan.most_occurrences)
                count_frequent(<int32_t *>DATA(ids), ids.shape[0], <uint32_t *>DATA(positions) + first,
                               n, starts[rows] - first, views[0].width, &plan, &narrow_row[0])
                first += n
                for v in range(n_views):
                    narrow_row[views[v].first_column + contexts[v]] = 0
                n_listed = kernels.list_columns(&narrow_row[0], columns, &listed[0])
                is_packed = n == starts[r + 1] - starts[r] and not n_addends
                if is_packed:
                    offsets[r + 1] = pack_listed(&narrow_row[0], &listed[0], n_listed, stride,
                                                 &out[offsets[r]]) - &out[0]
                else:
                    move_listed(&narrow_row[0], &listed[0], n_listed, stride, &row[0], &touched[0],
                                &touched_groups[0])
            if is_packed:
                continue
            kernels.count_windows(<int32_t *>DATA(ids), <uint32_t *>DATA(positions) + first,
                                  starts[r + 1] - first, starts[rows] - first, views, n_views,
                                  stride, &row[0], &touched[0], &touched_groups[0])
            for a in range(n_addends):
                source, bounds = <uint16_t *>sources[a, 0], <int64_t *>sources[a, 1]
                if r < <int64_t>sources[a, 2] and add_packed(
                        source + bounds[r], source + bounds[r + 1], columns, &row[0], &touched[0],
                        &touched_groups[0]):
                    with gil:
                        raise ValueError(_DAMAGED)
            for v in range(n_views):
                row[views[v].first_column + contexts[v]] = 0
                touched[views[v].first_column + contexts[v]] = 0
            offsets[r + 1] = kernels.drain_row(&row[0], &touched[0], &touched_groups[0], columns,
                                               &out[offsets[r]]) - &out[0]
    return copy_of(&out[0], offsets[rows], np.uint16), offsets.base


def unpack_rows(const uint16_t[::1] groups, const int64_t[::1] offsets, int64_t columns):
    """Packed rows as CSR arrays: (counts, columns, row offsets)."""
    cdef uint64_t[::1] counts = np.empty(groups.shape[0] // 2 + 1, np.uint64)
    cdef int32_t[::1] indices = np.empty(groups.shape[0] // 2 + 1, np.int32)
    cdef int64_t[::1] bounds = np.zeros(offsets.shape[0], np.int64)
    cdef const uint16_t *packed = <uint16_t *>DATA(groups) + offsets[0]
    cdef const uint16_t *end
    cdef uint64_t next_column
    cdef int64_t r, n = 0
    with nogil:
        for r in range(offsets.shape[0] - 1):
            end, next_column = <uint16_t *>DATA(groups) + offsets[r + 1], 0
            while packed < end:
                packed = get_entry(packed, end, columns, &next_column, &counts[n])
                if packed == NULL:
                    with gil:
                        raise ValueError(_DAMAGED)
                indices[n] = next_column - 1
                n += 1
            bounds[r + 1] = n
    return counts.base[:n], indices.base[:n], bounds.base


def weigh_rows(list count_blocks, const float[::1] scales, const float[::1] weights, float shift,
               float least, const int32_t[::1] new_columns, bint to_levels):
    """Blocks of packed rows as the encoder's input, in CSR arrays: (values, columns, row offsets).

    Each column becomes its entry of `new_columns`, or is left out if that is negative.
    """
    cdef int64_t room = sum([len(block[0]) for block in count_blocks]) // 2 + 1
    cdef float[::1] values = np.empty(room, np.float32)
    cdef int32_t[::1] indices = np.empty(room, np.int32)
    cdef int64_t[::1] bounds = np.zeros(sum([len(block[1]) - 1 for block in count_blocks]) + 1, np.int64)
    cdef const uint16_t[::1] groups
    cdef const int64_t[::1] offsets
    cdef int64_t r, n, row = 0
    for groups, offsets in count_blocks:
        with nogil:
            for r in range(offsets.shape[0] - 1):
                n = kernels.unpack_row(<uint16_t *>DATA(groups) + offsets[r], <uint16_t *>DATA(groups) + offsets[r + 1],
                                       scales.shape[0], &indices[bounds[row]], &values[bounds[row]])
                if n < 0:
                    with gil:
                        raise ValueError(_DAMAGED)
                bounds[row + 1] = bounds[row] + kernels.weigh_row(
                    &indices[bounds[row]], &values[bounds[row]], n, &new_columns[0], &scales[0], &weights[0],
                    shift, least, to_levels)
                row += 1
    return values.base[:bounds[row]], indices.base[:bounds[row]], bounds.base


def large_counts(const uint16_t[::1] groups, const int64_t[::1] offsets, const float[::1] scales, float least,
                 float share):
    """Packed rows times their columns' `scales`, as CSR arrays. It keeps the values that exceed both
    `least` and that `share` of their row's largest."""
    cdef int64_t rows = offsets.shape[0] - 1, r, i, n, kept, room = (offsets[rows] - offsets[0]) // 2 + 1
    cdef float[::1] all_values = np.empty(room, np.float32)
    cdef int32_t[::1] all_columns = np.empty(room, np.int32)
    cdef int64_t[::1] bounds = np.zeros(rows + 1, np.int64)
    cdef const float *factors = &scales[0]
    cdef float *values
    cdef int32_t *columns
    cdef float bar
    with nogil:
        for r in range(rows):
            values, columns, bar, kept = &all_values[bounds[r]], &all_columns[bounds[r]], 0, 0
            n = kernels.unpack_row(<uint16_t *>DATA(groups) + offsets[r], <uint16_t *>DATA(groups) + offsets[r + 1],
                                   scales.shape[0], columns, values)
            if n < 0:
                with gil:
                    raise ValueError(_DAMAGED)
            for i in range(n):
                values[i] *= factors[columns[i]]
                bar = max(bar, values[i])
            bar = max(least, share * bar)
            for i in range(n):
                values[kept], columns[kept] = values[i], columns[i]
                kept += values[i] > bar
            bounds[r + 1] = bounds[r] + kept
    return all_values.base[:bounds[rows]], all_columns.base[:bounds[rows]], bounds.base


def move_columns(const uint16_t[::1] groups, const int64_t[::1] offsets, const int32_t[::1] new_columns):
    """Packed rows with each column at its place in `new_columns`, which must rise."""
    cdef uint16_t[::1] out = np.empty(2 * groups.shape[0] + 2 * MOST_GROUPS, np.uint16)
    cdef int64_t[::1] bounds = np.zeros(offsets.shape[0], np.int64)
    cdef uint16_t *written = &out[0]
    cdef const uint16_t *packed
    cdef const uint16_t *end
    cdef uint64_t next_column, next_new, count
    cdef int64_t r
    with nogil:
        for r in range(offsets.shape[0] - 1):
            packed, end = <uint16_t *>DATA(groups) + offsets[r], <uint16_t *>DATA(groups) + offsets[r + 1]
            next_column = next_new = 0
            while packed < end:
                packed = get_entry(packed, end, new_columns.shape[0], &next_column, &count)
                if packed == NULL:
                    with gil:
                        raise ValueError(_DAMAGED)
                written = put_number(put_number(written, new_columns[next_column - 1] - next_new), count)
                next_new = new_columns[next_column - 1] + 1
            bounds[r + 1] = written - &out[0]
    return copy_of(&out[0], written - &out[0], np.uint16), bounds.base


def merge_rows(const uint16_t[::1] groups, const int64_t[::1] offsets, const int32_t[::1] new_columns,
               const uint16_t[::1] added, const int64_t[::1] added_offsets):
    """`move_columns` of packed rows plus the `added` ones, which may be more. An added count may be
    negative, by wrapping around, and a sum that is not above zero is left out."""
    cdef int64_t rows = added_offsets.shape[0] - 1, r, old_rows = offsets.shape[0] - 1
    cdef uint16_t[::1] out = np.empty(2 * (groups.shape[0] + added.shape[0] + MOST_GROUPS), np.uint16)
    cdef int64_t[::1] bounds = np.zeros(rows + 1, np.int64)
    cdef uint16_t *written = &out[0]
    cdef const uint16_t *old = <uint16_t *>DATA(groups) + offsets[0]
    cdef const uint16_t *new = <uint16_t *>DATA(added) + added_offsets[0]
    cdef const uint16_t *old_end
    cdef const uint16_t *new_end
    cdef const int32_t *places = &new_columns[0]
    cdef uint64_t old_columns = new_columns.shape[0], columns = places[old_columns - 1] + 1
    # Each of these is one past its column, and past `columns` once its row has ended.
    cdef uint64_t after_old, after_moved, after_new, after_written, old_count, new_count
    with nogil:
        for r in range(rows):
            old_end = <uint16_t *>DATA(groups) + offsets[min(r + 1, old_rows)]
            new_end = <uint16_t *>DATA(added) + added_offsets[r + 1]
            after_old = after_moved = after_new = after_written = old_count = new_count = 0
            while after_new <= columns:
                if new == new_end:
                    after_new = columns + 1
                else:
                    new = get_entry(new, new_end, columns, &after_new, &new_count)
                while after_moved < after_new and new != NULL and old != NULL:
                    if old_count:
                        written = put_number(put_number(written, after_moved - 1 - after_written), old_count)
                        after_written = after_moved
                    if old == old_end:
                        after_moved, old_count = columns + 2, 0
                    else:
                        old = get_entry(old, old_end, old_columns, &after_old, &old_count)
                        after_moved = places[after_old - 1] + 1 if old != NULL else 0
                if new == NULL or old == NULL:
                    with gil:
                        raise ValueError(_DAMAGED)
                if after_moved == after_new:
                    new_count, old_count = new_count + old_count, 0
                if after_new <= columns and <int64_t>new_count > 0:
                    written = put_number(put_number(written, after_new - 1 - after_written), new_count)
                    after_written = after_new
            bounds[r + 1] = written - &out[0]
    return copy_of(&out[0], bounds[rows], np.uint16), bounds.base


def unused_shares(const uint16_t[::1] groups, const int64_t[::1] offsets, const uint8_t[::1] used):
    """For each packed row, the share of its counts among the first len(used) columns that lies
    outside the used ones."""
    cdef float[::1] shares = np.zeros(offsets.shape[0] - 1, np.float32)
    cdef const uint16_t *packed
    cdef const uint16_t *end
    cdef uint64_t next_column, count, total, unused, leading = 0
    cdef int64_t r
    with nogil:
        while leading < <uint64_t>used.shape[0] and used[leading]:
            leading += 1
        for r in range(offsets.shape[0] - 1):
            packed, end = <uint16_t *>DATA(groups) + offsets[r], <uint16_t *>DATA(groups) + offsets[r + 1]
            next_column = total = unused = 0
            packed = add_leading(packed, end, leading, &next_column, &total)
            while packed < end:
                packed = get_entry(packed, end, used.shape[0], &next_column, &count)
                if packed == NULL:  # the columns of the next view
                    break
                total += count
                unused += count * (not used[next_column - 1])
            shares[r] = <double>unused / (total or 1)
    return shares.base
