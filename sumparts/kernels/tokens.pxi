# Streams of token ids, in which BREAK ends each sentence.


def expand(const int32_t[::1] ids, const int32_t[::1] parts, const int64_t[::1] starts,
           const int64_t[::1] stops, int64_t total):
    """Replace each id by parts[starts[id]:stops[id]]. `total` is the result's length."""
    cdef int32_t[::1] out = np.empty(total, np.int32)
    cdef int64_t i, j, n = 0
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] == BREAK:
                out[n] = BREAK
                n += 1
            else:
                for j in range(starts[ids[i]], stops[ids[i]]):
                    out[n] = parts[j]
                    n += 1
    return out.base


def renumber(const int32_t[::1] ids, const int32_t[::1] new_ids, bint drop_unknown):
    """new_ids[id] for each id; the last of `new_ids` is for BREAK."""
    cdef int32_t[::1] out = np.empty(ids.shape[0], np.int32)
    cdef int64_t i, n = 0, last = new_ids.shape[0] - 1
    with nogil:
        for i in range(ids.shape[0]):
            out[n] = new_ids[last if ids[i] == BREAK else ids[i]]
            n += not (drop_unknown & (out[n] == UNKNOWN))
    return out.base[:n]


def hash_sentences(const int32_t[::1] ids, const uint64_t[::1] word_hashes, uint64_t unfinished):
    """(the sentences' hashes, the hash so far of an unfinished last one).

    A sentence's hash goes on from `unfinished`, so a stream may be cut anywhere.
    """
    cdef uint64_t[::1] hashes = np.empty(ids.shape[0] // 2 + 1, np.uint64)
    cdef int64_t i, sentences = 0
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] != BREAK:
                unfinished = (unfinished * 0x2545F4914F6CDD1DULL + word_hashes[ids[i]]) | 1ULL << 63
            elif unfinished:
                hashes[sentences] = scramble(unfinished)
                sentences += 1
                unfinished = 0
    return hashes.base[:sentences].copy(), unfinished


def rewrite(const uint8_t[::1] tags, const uint8_t[:, :, ::1] rules):
    """rules[previous, own, next] for each tag, with tag 0 beyond the ends."""
    cdef int64_t i, n = tags.shape[0]
    cdef uint8_t[::1] out = np.empty(n, np.uint8)
    with nogil:
        for i in range(n):
            out[i] = rules[tags[i - 1] if i else 0, tags[i], tags[i + 1] if i + 1 < n else 0]
    return out.base


def find_runs(const int32_t[::1] ids, const uint8_t[::1] joined, int64_t first, int64_t last,
              int64_t shortest, int64_t longest):
    """(starts, stops) of the maximal runs of tokens that are each `joined` to the one before.

    It keeps those that start in [first, last), have a fitting length and hold only known words.
    """
    cdef int64_t n = ids.shape[0], i, start = 0, found = 0, last_unknown = -1
    cdef int64_t[::1] starts = np.empty(n // shortest + 1, np.int64)
    cdef int64_t[::1] stops = np.empty(n // shortest + 1, np.int64)
    cdef bint ends
    with nogil:
        for i in range(1, n + 1):  # no branch on the text: chunk ends can't be predicted
            last_unknown = i - 1 if ids[i - 1] < 0 else last_unknown
            ends = i == n or not joined[i]
            starts[found], stops[found] = start, i
            found += (ends & (last_unknown < start) & (shortest <= i - start)
                      & (i - start <= longest) & (first <= start) & (start < last))
            start += (i - start) * ends
    return starts.base[:found], stops.base[:found]


def count_ids(const int32_t[::1] ids, int64_t words):
    """How often each id occurs."""
    cdef int64_t[::1] counts = np.zeros(words + 1, np.int64)
    cdef int64_t i
    with nogil:
        for i in range(ids.shape[0]):
            counts[ids[i] + 1] += 1
    return counts.base[1:]


def place_positions(const int32_t[::1] ids, int64_t first, int64_t[::1] cursors,
                    uint32_t[::1] positions):
    """Write first + i at positions[cursors[ids[i]]], and advance that cursor."""
    cdef int64_t i
    with nogil:
        for i in range(ids.shape[0]):
            if i + 16 < ids.shape[0] and ids[i + 16] != BREAK:
                prefetch(<uint32_t *>DATA(positions) + cursors[ids[i + 16]])
            if ids[i] != BREAK:
                positions[cursors[ids[i]]] = first + i
                cursors[ids[i]] += 1
