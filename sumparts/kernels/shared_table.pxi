# A table of byte strings that many threads add to at once.

from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
    PyThread_release_lock, PyThread_type_lock)
from libc.stdlib cimport free, realloc

cdef enum:
    SHELVES = 64

cdef struct Shelf:
    CTable table
    int64_t *ranks  # the lowest that each string came with
    int64_t room
    PyThread_type_lock lock


cdef int add_to_shelf(Shelf *shelf, const uint8_t *data, const int64_t *offsets, const int64_t *counts,
                      const uint64_t *tags, const uint32_t *rows, int64_t n, int64_t first_rank,
                      int32_t *ids) noexcept nogil:
    cdef int64_t i, row, number, known
    cdef void *ranks
    if shelf.table.size + n > shelf.room:
        ranks = realloc(shelf.ranks, 16 * (shelf.table.size + n))
        if ranks == NULL:
            return NO_MEMORY
        shelf.ranks, shelf.room = <int64_t *>ranks, 2 * (shelf.table.size + n)
    for i in range(n):
        if i + 12 < n:
            prefetch(home_slot(&shelf.table, tags[rows[i + 12]]))
        row, known = rows[i], shelf.table.size
        number = add_tagged(&shelf.table, data + offsets[row], offsets[row + 1] - offsets[row],
                            tags[row], counts[row])
        if not 0 <= number < (1 << 30) // SHELVES * 2:
            return NO_MEMORY
        if number == known or first_rank + row < shelf.ranks[number]:
            shelf.ranks[number] = first_rank + row
        ids[row] = ids[row] + SHELVES * number
    return 0


@cython.final
cdef class SharedTable:
    """Counts byte strings. They are spread by hash over shelves, each a table with its own lock.

    The ids that `add` gives depend on which thread came first. The ranks don't, and put them in order.
    """

    cdef Shelf shelves[SHELVES]

    def __cinit__(self):
        cdef int i
        for i in range(SHELVES):
            self.shelves[i].lock = PyThread_allocate_lock()
            if self.shelves[i].lock == NULL or grow_table(&self.shelves[i].table):
                raise MemoryError

    def __dealloc__(self):
        cdef int i
        for i in range(SHELVES):
            free_table(&self.shelves[i].table)
            free(self.shelves[i].ranks)
            if self.shelves[i].lock != NULL:
                PyThread_free_lock(self.shelves[i].lock)

    def size(self):
        """About how many strings it holds, and in how many bytes."""
        cdef int64_t i, strings = 0, size = 0
        for i in range(SHELVES):
            strings += self.shelves[i].table.size
            size += 64 * self.shelves[i].table.capacity + self.shelves[i].table.byte_capacity
        return strings, size

    def add(self, const uint8_t[::1] data, const int64_t[::1] offsets, const int64_t[::1] counts,
            int64_t first_rank):
        """Count the strings, whose ranks rise from `first_rank`, and return their ids."""
        cdef int64_t n = counts.shape[0], i, shelf
        cdef const uint8_t *text = <uint8_t *>DATA(data)
        cdef int32_t[::1] ids = np.empty(n, np.int32)
        cdef uint64_t[::1] tags = np.empty(n, np.uint64)
        cdef uint32_t[::1] rows = np.empty(n, np.uint32)
        cdef int64_t[::1] bounds = np.zeros(SHELVES + 2, np.int64)
        cdef int failed = 0
        with nogil:
            for i in range(n):
                tags[i] = tag_of(text + offsets[i], offsets[i + 1] - offsets[i])
                ids[i] = scramble(tags[i]) % SHELVES
                bounds[ids[i] + 2] += 1
            for shelf in range(SHELVES):
                bounds[shelf + 2] += bounds[shelf + 1]
            for i in range(n):
                rows[bounds[ids[i] + 1]] = i
                bounds[ids[i] + 1] += 1
            for i in range(SHELVES):
                shelf = (scramble(first_rank) + <uint64_t>i) % SHELVES  # or threads would queue
                PyThread_acquire_lock(self.shelves[shelf].lock, WAIT_LOCK)
                failed |= add_to_shelf(&self.shelves[shelf], text, &offsets[0], <int64_t *>DATA(counts),
                                       <uint64_t *>DATA(tags), <uint32_t *>DATA(rows) + bounds[shelf],
                                       bounds[shelf + 1] - bounds[shelf], first_rank, <int32_t *>DATA(ids))
                PyThread_release_lock(self.shelves[shelf].lock)
        if failed:
            raise MemoryError
        return ids.base

    def contents(self):
        """(bytes, offsets, counts, ranks, ids), in no set order. No thread may be adding."""
        cdef int64_t shelf, i, n = 0, size = 0
        cdef CTable *table
        for shelf in range(SHELVES):
            table = &self.shelves[shelf].table
            n, size = n + table.size, size + table.offsets[table.size]
        cdef uint8_t[::1] data = np.empty(size, np.uint8)
        cdef int64_t[:, ::1] columns = np.zeros((4, n + 1), np.int64)
        n = size = 0
        with nogil:
            for shelf in range(SHELVES):
                table = &self.shelves[shelf].table
                if table.size:
                    memcpy(<uint8_t *>DATA(data) + size, table.bytes, table.offsets[table.size])
                for i in range(table.size):
                    columns[0, n + i + 1] = size + table.offsets[i + 1]
                    columns[1, n + i] = table.counts[i]
                    columns[2, n + i] = self.shelves[shelf].ranks[i]
                    columns[3, n + i] = shelf + SHELVES * i
                n, size = n + table.size, size + table.offsets[table.size]
        return (data.base, columns.base[0], *columns.base[1:, :n])
