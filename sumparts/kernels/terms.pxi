# Runs of token ids that may be terms, and the occurrences of those that are.
#
# spans.h says what a span is. kinds[id + 2] is a token's kind, so BREAK and UNKNOWN have kinds too.
# `ids` must begin before the first start, and go on for LONGEST_TERM tokens past the last.
# A sketch is a count-min sketch of spans, whose counts stop at 255. It never counts too few.

cdef extern from "kernels/spans.h" nogil:
    enum:
        LONGEST_TERM
        STARTS_AT_ONCE
    ctypedef struct Spans:
        uint64_t *hashes
        uint32_t *starts
        int *ends
        uint8_t *kinds
    int list_spans(const int32_t *ids, int starts, const uint8_t *kinds, const uint8_t *sketch,
                   uint64_t mask, int shift, Spans *spans)


cdef inline uint64_t second_cell(uint64_t cell, uint64_t hashed) noexcept nogil:
    return cell ^ ((hashed >> 58) | 1)  # in the same cache line as the first


def sketch_spans(const int32_t[::1] ids, int64_t first, int64_t last, const uint8_t[::1] kinds,
                 uint8_t[::1] sketch):
    """Add the spans that start in [first, last) to `sketch`, whose size is a power of two from 64."""
    cdef Spans spans
    cdef uint8_t *cells = &sketch[0]
    cdef uint64_t cell, hashed, mask = sketch.shape[0] - 1
    cdef int i, n
    with nogil:
        while first < last:
            n = list_spans(&ids[first], min(last - first, STARTS_AT_ONCE), &kinds[0], cells,
                           mask, 0, &spans)
            for i in range(n):
                hashed = spans.hashes[i]
                cell = hashed & mask
                cells[cell] += cells[cell] < 255
                cell = second_cell(cell, hashed)
                cells[cell] += cells[cell] < 255
            first += STARTS_AT_ONCE


def frequent_spans(const int32_t[::1] ids, int64_t first, int64_t last, const uint8_t[::1] kinds,
                   const uint8_t[::1] frequent):
    """The spans that start in [first, last) and may be frequent: their starts, their stops, and 32
    times the kind before each plus the kind after it. `frequent` has a bit for each cell of a sketch."""
    cdef Spans spans
    cdef const uint8_t *bits = &frequent[0]
    cdef uint64_t cell, second, mask = 8 * frequent.shape[0] - 1
    cdef uint32_t[::1] places = np.empty((LONGEST_TERM - 1) * ids.shape[0] + 1, np.uint32)
    cdef int64_t i, found = 0
    cdef int length
    if ids.shape[0] >= 1 << 29:
        raise ValueError("A sentence of 500 million tokens is too long to look for terms in.")
    with nogil:
        while first < last:
            list_spans(&ids[first], min(last - first, STARTS_AT_ONCE), &kinds[0], bits, mask, 3,
                       &spans)
            for length in range(2, LONGEST_TERM + 1):
                for i in range(spans.ends[length - 1], spans.ends[length]):
                    cell = spans.hashes[i] & mask
                    places[found] = 8 * (first + spans.starts[i]) + length
                    second = second_cell(cell, spans.hashes[i])
                    found += bits[cell >> 3] >> (cell & 7) & bits[second >> 3] >> (second & 7) & 1
            first += STARTS_AT_ONCE
    cdef int64_t[:, ::1] out = np.empty((3, found), np.int64)
    with nogil:
        for i in range(found):
            out[0, i] = places[i] >> 3
            out[1, i] = out[0, i] + (places[i] & 7)
            out[2, i] = 32 * kinds[ids[out[0, i] - 1] + 2] + kinds[ids[out[1, i]] + 2]
    return tuple(out.base)


cdef struct Branch:
    uint64_t key  # what came before, and above it the next word; NO_KEY in an empty slot
    int32_t term  # that ends here, or -1
    int32_t goes_on

cdef uint64_t NO_KEY = 0xFFFFFFFFFFFFFFFFULL  # two BREAKs
cdef uint32_t FIRST_BRANCH = 1 << 30  # what came before is a first word, or this plus a slot


cdef inline uint64_t branch_key(uint32_t before, int32_t word) noexcept nogil:
    return <uint64_t><uint32_t>word << 32 | before


cdef inline uint64_t top_bits(uint64_t key, int shift) noexcept nogil:
    return key * 0x9E3779B97F4A7C15ULL >> shift


@cython.final
cdef class TermMatcher:
    """Finds every occurrence of some terms, given as ids, even within a longer one.

    The terms form a trie in a hash table. A table of bits marks the pairs that begin one.
    """

    cdef object slots, marked
    cdef Branch *branches
    cdef uint8_t *marks
    cdef int shift, mark_shift

    def __cinit__(self, const int32_t[::1] ids, const int64_t[::1] offsets):
        cdef int64_t terms = offsets.shape[0] - 1, term, i
        cdef uint64_t key, slot
        self.shift = 63 - int(ids.shape[0] - terms).bit_length()
        self.mark_shift = 59 - int(terms).bit_length()
        self.slots = np.full(2 << (64 - self.shift), NO_KEY, np.uint64)
        self.marked = np.zeros(1 + (1 << (61 - self.mark_shift)), np.uint8)
        self.branches = <Branch *><size_t>self.slots.ctypes.data
        self.marks = <uint8_t *><size_t>self.marked.ctypes.data
        with nogil:
            for term in range(terms):
                key = branch_key(ids[offsets[term]], ids[offsets[term] + 1])
                slot = top_bits(key, self.mark_shift)
                self.marks[slot >> 3] |= 1 << (slot & 7)
                for i in range(offsets[term] + 2, offsets[term + 1] + 1):
                    slot = self.slot_of(key)
                    if self.branches[slot].key == NO_KEY:
                        self.branches[slot].key, self.branches[slot].goes_on = key, False
                    if i == offsets[term + 1]:
                        self.branches[slot].term = term
                    else:
                        self.branches[slot].goes_on = True
                        key = branch_key(FIRST_BRANCH + slot, ids[i])

    cdef inline uint64_t slot_of(self, uint64_t key) noexcept nogil:
        cdef uint64_t slot = top_bits(key, self.shift)
        while self.branches[slot].key != key and self.branches[slot].key != NO_KEY:
            slot = (slot + 1) & (NO_KEY >> self.shift)
        return slot

    def find(self, const int32_t[::1] ids, int64_t least_stop=0):
        """The term and the start of each occurrence that stops at `least_stop` or later, by start."""
        cdef int64_t n = ids.shape[0], i, stop, marked = 0, found = 0
        cdef uint32_t[::1] candidates = np.empty(n + 1, np.uint32)
        cdef const uint8_t *marks = self.marks
        cdef int mark_shift = self.mark_shift
        cdef uint64_t key, slot
        with nogil:
            for i in range(n - 1):
                memcpy(&key, &ids[i], 8)
                candidates[marked], slot = i, top_bits(key, mark_shift)
                marked += marks[slot >> 3] >> (slot & 7) & 1
        cdef int32_t[:, ::1] out = np.empty((marked + 1, 2), np.int32)
        with nogil:
            for i in range(marked):
                if i + 8 < marked:
                    memcpy(&key, &ids[candidates[i + 8]], 8)
                    prefetch(self.branches + top_bits(key, self.shift))
                stop = candidates[i] + 2
                slot = self.slot_of(branch_key(ids[stop - 2], ids[stop - 1]))
                while self.branches[slot].key != NO_KEY:
                    out[found, 0], out[found, 1] = self.branches[slot].term, candidates[i]
                    found += (self.branches[slot].term >= 0) & (stop >= least_stop)
                    if found == out.shape[0]:
                        with gil:
                            out = np.resize(out.base, (2 * found, 2))
                    if stop == n or not self.branches[slot].goes_on:
                        break
                    slot = self.slot_of(branch_key(FIRST_BRANCH + slot, ids[stop]))
                    stop += 1
        return tuple(out.base[:found].T.copy())


def drop_unknown(const int32_t[::1] ids, int64_t lead, int32_t[::1] places, int32_t[::1] out):
    """Copy ids[lead:] to `out` but for those below BREAK, and return how many that leaves.

    The `places` in `ids` are changed to places in `out`, which are negative in the lead.
    """
    cdef int64_t i, place, kept = 0
    cdef uint32_t[::1] before = np.empty(ids.shape[0] + 1, np.uint32)
    cdef const int32_t *source = <int32_t *>DATA(ids)
    cdef int32_t word
    with nogil:
        for i in range(lead - 1, -1, -1):
            kept -= source[i] >= BREAK
            before[i] = kept
        kept = 0
        for i in range(lead, ids.shape[0]):
            word = source[i]
            before[i], out[kept] = kept, word
            kept += word >= BREAK
        for place in range(places.shape[0]):
            places[place] = before[places[place]]
    return kept
