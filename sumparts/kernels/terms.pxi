# Runs of token ids that may be terms.
#
# A span has two to LONGEST_TERM tokens. It begins and ends with a content word, and holds nothing
# but those and connectors. kinds[id + 2] says which a token is, so BREAK and UNKNOWN have kinds too.
# `ids` must go on for LONGEST_TERM tokens past the last start.
# A sketch is a count-min sketch of spans, whose counts stop at 255. It never counts too few.

cdef enum:
    LONGEST_TERM = 6
    FIRST_CONNECTOR = 8  # as in phrases/word_kinds.py
    FIRST_CONTENT = 16
    STARTS_AT_ONCE = 512  # so that their spans stay in the first cache

cdef struct Spans:
    uint64_t hashes[STARTS_AT_ONCE * LONGEST_TERM]
    uint32_t places[STARTS_AT_ONCE * LONGEST_TERM]  # 8 * start + length


cdef inline uint64_t hash_on(uint64_t hashed, int32_t word) noexcept nogil:
    return (hashed + <uint32_t>word + 1) * 0x9E3779B97F4A7C15ULL


cdef int list_spans(const int32_t *ids, int starts, const uint8_t *kinds, Spans *out) noexcept nogil:
    """The spans that begin among the first `starts` ids. All of them grow a token at a time, with
    no branch on the text."""
    cdef uint8_t kind_at[STARTS_AT_ONCE + LONGEST_TERM]
    cdef uint64_t hashes[STARTS_AT_ONCE]
    cdef uint32_t growing[STARTS_AT_ONCE]
    cdef int i, length, kept, alive = 0, found = 0
    cdef uint32_t start
    cdef uint8_t kind
    cdef uint64_t hashed
    for i in range(starts + LONGEST_TERM - 1):
        kind_at[i] = kinds[ids[i] + 2]
    for i in range(starts):
        growing[alive], hashes[alive] = i, hash_on(0, ids[i])
        alive += (kind_at[i] >= FIRST_CONTENT) & (kind_at[i + 1] >= FIRST_CONNECTOR)
    for length in range(2, LONGEST_TERM + 1):
        kept = 0
        for i in range(alive):
            start = growing[i]
            kind, hashed = kind_at[start + length - 1], hash_on(hashes[i], ids[start + length - 1])
            growing[kept], hashes[kept] = start, hashed
            out.places[found], out.hashes[found] = 8 * start + length, hashed
            kept += kind >= FIRST_CONNECTOR
            found += kind >= FIRST_CONTENT
        alive = kept
    return found


cdef inline uint64_t second_cell(uint64_t cell, uint64_t hashed) noexcept nogil:
    return cell ^ ((hashed >> 58) | 1)  # in the same cache line as the first


cdef void fetch_cells(Spans *spans, int n, const uint8_t *sketch, uint64_t mask) noexcept nogil:
    cdef int i
    for i in range(n):
        spans.hashes[i] = scramble(spans.hashes[i])
        prefetch(sketch + (spans.hashes[i] & mask))


def sketch_spans(const int32_t[::1] ids, int64_t first, int64_t last, const uint8_t[::1] kinds,
                 uint8_t[::1] sketch):
    """Add the spans that start in [first, last) to `sketch`, whose size is a power of two from 64."""
    cdef Spans spans
    cdef uint8_t *cells = &sketch[0]
    cdef uint64_t cell, mask = sketch.shape[0] - 1
    cdef int i, n
    with nogil:
        while first < last:
            n = list_spans(&ids[first], min(last - first, STARTS_AT_ONCE), &kinds[0], &spans)
            fetch_cells(&spans, n, cells, mask)
            for i in range(n):
                cell = spans.hashes[i] & mask
                cells[cell] += cells[cell] < 255
                cell = second_cell(cell, spans.hashes[i])
                cells[cell] += cells[cell] < 255
            first += STARTS_AT_ONCE


def frequent_spans(const int32_t[::1] ids, int64_t first, int64_t last, const uint8_t[::1] kinds,
                   const uint8_t[::1] sketch, uint8_t least):
    """(starts, stops) of the spans that start in [first, last) and are in `sketch` `least` times."""
    cdef Spans spans
    cdef const uint8_t *cells = &sketch[0]
    cdef uint64_t cell, mask = sketch.shape[0] - 1
    cdef int64_t[::1] places = np.empty(LONGEST_TERM * ids.shape[0] + 1, np.int64)
    cdef int64_t found = 0
    cdef int i, n
    with nogil:
        while first < last:
            n = list_spans(&ids[first], min(last - first, STARTS_AT_ONCE), &kinds[0], &spans)
            fetch_cells(&spans, n, cells, mask)
            for i in range(n):
                cell = spans.hashes[i] & mask
                places[found] = 8 * first + spans.places[i]
                found += (cells[cell] >= least) & (cells[second_cell(cell, spans.hashes[i])] >= least)
            first += STARTS_AT_ONCE
    starts = places.base[:found] >> 3
    return starts, starts + (places.base[:found] & 7)


cdef inline uint64_t pair_cell(const int32_t *pair, uint64_t mask) noexcept nogil:
    return hash_on(hash_on(0, pair[0]), pair[1]) >> 32 & mask


def mark_pairs(const int32_t[::1] ids, const int64_t[::1] starts, uint8_t[::1] marks):
    """Mark each ids[start:start + 2] by its hash. The size of `marks` is a power of two."""
    cdef int64_t i
    for i in range(starts.shape[0]):
        marks[pair_cell(&ids[starts[i]], marks.shape[0] - 1)] = 1


def find_marked_pairs(const int32_t[::1] ids, const uint8_t[::1] marks):
    """Where the marked pairs start, and the few others whose hashes are the same."""
    cdef int64_t[::1] starts = np.empty(ids.shape[0], np.int64)
    cdef int64_t i, found = 0
    cdef uint64_t mask = marks.shape[0] - 1
    with nogil:
        for i in range(ids.shape[0] - 1):
            starts[found] = i
            found += marks[pair_cell(&ids[i], mask)]
    return starts.base[:found]
