# Streams of token ids, in which BREAK ends each sentence.


def expand(const int32_t[::1] ids, const int32_t[::1] parts, const int64_t[::1] starts,
           const int64_t[::1] stops, int64_t total):
    """Replace each id by parts[starts[id]:stops[id]]. `total` is the result's length."""
    cdef int32_t[::1] out = np.empty(total + 3, np.int32)
    # For BREAK and then each id: its first three parts, and how many it has. Copying all three
    # whatever that number is spares a branch that can't be predicted.
    cdef int32_t[:, ::1] heads = np.empty((starts.shape[0] + 1, 4), np.int32)
    cdef const int32_t *head
    cdef int64_t i, j, n = 0
    with nogil:
        heads[0, 0], heads[0, 3] = BREAK, 1
        for i in range(starts.shape[0]):
            heads[i + 1, 3] = stops[i] - starts[i]
            for j in range(min(3, stops[i] - starts[i])):
                heads[i + 1, j] = parts[starts[i] + j]
        for i in range(ids.shape[0]):
            head = &heads[ids[i] + 1, 0]
            memcpy(&out[n], head, 12)
            for j in range(3, head[3]):
                out[n + j] = parts[starts[ids[i]] + j]
            n += head[3]
    return out.base[:total]


ctypedef fused BlockId:
    uint16_t
    uint32_t

ctypedef fused NewId:
    uint8_t
    int32_t


cdef int64_t renumber_as(const BlockId *ids, int64_t n, const int32_t *word_ids, int64_t words,
                         const NewId *new_ids, int64_t last, bint drop_unknown, NewId *table,
                         NewId *out) noexcept nogil:
    cdef int64_t i, kept = 0
    cdef NewId new
    table[0] = new_ids[last]  # adding one to BREAK wraps around
    for i in range(words):
        table[i + 1] = new_ids[word_ids[i]]
    if not drop_unknown:
        for i in range(n):
            out[i] = table[<BlockId>(ids[i] + 1)]
        return n
    for i in range(n):
        new = table[<BlockId>(ids[i] + 1)]
        out[kept] = new
        kept += <int32_t>new >= BREAK
    return kept


def renumber(ids, const int32_t[::1] word_ids, new_ids, bint drop_unknown, out):
    """Write new_ids[word_ids[id]] for each id to `out`, and return how many were written.

    `ids` are int32 or uint16, with all bits set for BREAK, which gets the last of `new_ids`. Those
    and `out` are both int32 or both uint8. `drop_unknown` leaves out the new ids below BREAK.
    """
    cdef const uint8_t[::1] source = ids.view(np.uint8), new = new_ids.view(np.uint8)
    cdef uint8_t[::1] target = out.view(np.uint8)
    cdef int64_t n = len(ids), words = word_ids.shape[0], last = len(new_ids) - 1
    cdef int32_t[::1] table = np.empty(words + 1, np.int32)
    cdef const int32_t *rows = <int32_t *>DATA(word_ids)
    cdef bint is_short = ids.itemsize == 2, to_bytes = out.itemsize == 1
    if len(out) < n or new_ids.dtype != out.dtype or out.dtype not in (np.uint8, np.int32):
        raise ValueError("out doesn't suit the ids")
    with nogil:
        if is_short and to_bytes:
            n = renumber_as(<const uint16_t *>DATA(source), n, rows, words, <const uint8_t *>DATA(new),
                            last, drop_unknown, <uint8_t *>DATA(table), <uint8_t *>DATA(target))
        elif is_short:
            n = renumber_as(<const uint16_t *>DATA(source), n, rows, words, <const int32_t *>DATA(new),
                            last, drop_unknown, <int32_t *>DATA(table), <int32_t *>DATA(target))
        elif to_bytes:
            n = renumber_as(<const uint32_t *>DATA(source), n, rows, words, <const uint8_t *>DATA(new),
                            last, drop_unknown, <uint8_t *>DATA(table), <uint8_t *>DATA(target))
        else:
            n = renumber_as(<const uint32_t *>DATA(source), n, rows, words, <const int32_t *>DATA(new),
                            last, drop_unknown, <int32_t *>DATA(table), <int32_t *>DATA(target))
    return n


cdef uint64_t SENTENCE_FACTOR = 0x2545F4914F6CDD1DULL


def join_hashes(uint64_t unfinished, uint64_t rest, uint64_t tokens):
    """The hash so far of a sentence that goes on for so many `tokens`, which alone hash to `rest`."""
    cdef uint64_t power = SENTENCE_FACTOR
    if not tokens:
        return unfinished
    while tokens:
        unfinished *= power if tokens & 1 else 1
        power, tokens = power * power, tokens >> 1
    return (unfinished + rest) | 1ULL << 63


def hash_sentences(const int32_t[::1] ids, const uint64_t[::1] word_hashes, uint64_t unfinished):
    """(the sentences' hashes, the hash so far of an unfinished last one).

    A sentence's hash goes on from `unfinished`, so a stream may be cut anywhere.
    """
    cdef uint64_t[::1] hashes = np.empty(ids.shape[0] // 2 + 1, np.uint64)
    cdef int64_t i, sentences = 0
    cdef uint64_t factor = SENTENCE_FACTOR, state = unfinished
    cdef bint has_words = unfinished != 0
    with nogil:
        for i in range(ids.shape[0]):
            if ids[i] != BREAK:
                state, has_words = state * factor + word_hashes[ids[i]], True
            elif has_words:  # the top bit tells a sentence that has begun from none
                hashes[sentences] = scramble(state | <uint64_t>(i > 0) << 63)
                sentences += 1
                state, has_words = 0, False
    return hashes.base[:sentences].copy(), state | <uint64_t>(has_words and ids.shape[0] > 0) << 63


def rewrite(const uint8_t[::1] tags, const uint8_t[:, :, ::1] rules):
    """rules[previous, own, next] for each tag, with tag 0 beyond the ends."""
    cdef int64_t i, start = 1, size, n = tags.shape[0]
    cdef uint8_t[::1] out = np.empty(n, np.uint8)
    cdef const uint8_t *source = <uint8_t *>DATA(tags)
    cdef const uint8_t *table = &rules[0, 0, 0]
    cdef uint8_t *target = <uint8_t *>DATA(out)
    cdef uint16_t base = rules.shape[0], pair
    cdef uint32_t places[1024]
    if not n:
        return out.base
    with nogil:
        out[0] = rules[0, tags[0], tags[1] if n > 1 else 0]
        out[n - 1] = rules[tags[n - 2] if n > 1 else 0, tags[n - 1], 0]
        while start < n - 1:
            size = min(n - 1 - start, 1024)
            for i in range(size):  # apart from the look-ups, the compiler does this in vectors
                pair = source[start + i - 1] * base + source[start + i]
                places[i] = <uint32_t>pair * base + source[start + i + 1]
            for i in range(size):
                target[start + i] = table[places[i]]
            start += size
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
    if shortest > 1 and longest <= RUN_PIECE:
        with nogil:
            found = find_short_runs(<int32_t *>DATA(ids), <uint8_t *>DATA(joined), n, first, last,
                                    shortest, longest, &starts[0], &stops[0])
        return starts.base[:found], stops.base[:found]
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


cdef int64_t choose_as(const BlockId *ids, int64_t n, const uint64_t *table, uint64_t position,
                       int32_t *out, int32_t place, int32_t *words, int32_t *places,
                       int64_t *chosen) noexcept nogil:
    cdef int64_t i, kept = 0, found = 0
    cdef uint64_t entry, mixed
    for i in range(n):
        entry = table[<BlockId>(ids[i] + 1)]
        out[kept] = words[found] = <int32_t>entry
        places[found] = place + kept
        mixed = position * 0x9E3779B97F4A7C15ULL
        found += (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL >> 33 < entry >> 32
        kept += <int32_t>entry >= BREAK
        position += <int32_t>entry != BREAK
    chosen[0] = found
    return kept


def choose_occurrences(ids, const int32_t[::1] word_ids, const int32_t[::1] new_ids,
                       const uint32_t[::1] chances, uint64_t position, int32_t[::1] out, int32_t place):
    """As `renumber` with `drop_unknown`, writing from out[place] on. Returns how many were written,
    and the new ids and the places of those that a hash of their position chooses.

    The first token has `position`, and word w is chosen chances[w] times in 2 ** 31.
    """
    cdef const uint8_t[::1] source = ids.view(np.uint8)
    cdef int64_t n = len(ids), i, kept, chosen
    cdef uint64_t[::1] table = np.empty(word_ids.shape[0] + 1, np.uint64)
    cdef int32_t[:, ::1] found = np.empty((2, n + 1), np.int32)
    cdef bint is_short = ids.itemsize == 2
    cdef int32_t word
    if out.shape[0] - place < n:
        raise ValueError("out doesn't suit the ids")
    with nogil:
        table[0] = <uint32_t>BREAK
        for i in range(word_ids.shape[0]):
            word = new_ids[word_ids[i]]
            table[i + 1] = <uint64_t>(chances[max(word, 0)] * (word >= 0)) << 32 | <uint32_t>word
        if is_short:
            kept = choose_as(<const uint16_t *>DATA(source), n, &table[0], position,
                             <int32_t *>DATA(out) + place, place, &found[0, 0], &found[1, 0], &chosen)
        else:
            kept = choose_as(<const uint32_t *>DATA(source), n, &table[0], position,
                             <int32_t *>DATA(out) + place, place, &found[0, 0], &found[1, 0], &chosen)
    return kept, found.base[0, :chosen], found.base[1, :chosen]


cdef int64_t pass_tokens(const BlockId *ids, int64_t at, int64_t n, int64_t *tokens) noexcept nogil:
    """The place of the token that is tokens[0] after ids[at]'s, or n. That is left as how many were lacking."""
    cdef int64_t i, size
    cdef uint32_t breaks
    while at < n and (tokens[0] > 0 or ids[at] == <BlockId>BREAK):
        size, breaks = min(max(tokens[0], 1), n - at), 0
        for i in range(at, at + size):
            breaks += ids[i] == <BlockId>BREAK
        at, tokens[0] = at + size, tokens[0] - size + breaks
    return at


cdef int64_t copy_stretches_as(const BlockId *ids, int64_t n, const int64_t *starts, int64_t stretches,
                               int64_t length, BlockId *out, int64_t *copied) noexcept nogil:
    cdef int64_t i, at = 0, stop, passed = 0, written = 0, left
    for i in range(stretches):
        if starts[i] >= 0:  # or it began in an earlier block
            left, out[written] = starts[i] - passed, <BlockId>BREAK
            at, written = pass_tokens(ids, at, n, &left), written + 1
        passed = starts[i] + length
        left = passed - max(starts[i], 0)
        copied[0] += left
        stop = pass_tokens(ids, at, n, &left)
        memcpy(out + written, ids + at, (stop - at) * sizeof(BlockId))
        at, written, copied[0] = stop, written + stop - at, copied[0] - left
    return written


def copy_stretches(ids, const int64_t[::1] starts, int64_t length):
    """The ids of so many tokens from each of the rising `starts`, after a BREAK, and the number of those
    tokens. BREAKs take up no position. `ids` are as in `renumber`."""
    out = np.empty(len(ids) + starts.shape[0], ids.dtype)
    cdef const uint8_t[::1] source = ids.view(np.uint8)
    cdef uint8_t[::1] target = out.view(np.uint8)
    cdef int64_t n = len(ids), tokens = 0
    cdef bint is_short = ids.itemsize == 2
    with nogil:
        if is_short:
            n = copy_stretches_as(<const uint16_t *>DATA(source), n, <int64_t *>DATA(starts), starts.shape[0],
                                  length, <uint16_t *>DATA(target), &tokens)
        else:
            n = copy_stretches_as(<const uint32_t *>DATA(source), n, <int64_t *>DATA(starts), starts.shape[0],
                                  length, <uint32_t *>DATA(target), &tokens)
    return copy_of(DATA(target), n, ids.dtype), tokens


def sort_places(const int32_t[::1] rows, const int32_t[::1] places, uint32_t[::1] positions,
                uint32_t[::1] starts):
    """Fill positions[starts[r]:starts[r + 1]] with the `places` at which `rows` has r."""
    cdef int64_t i, n = rows.shape[0]
    cdef uint32_t size, total = 0
    cdef const int32_t *source = <int32_t *>DATA(rows)
    cdef uint32_t *out = <uint32_t *>DATA(positions)
    cdef uint32_t *cursors = &starts[0] + 1  # each one ends where the next row starts
    with nogil:
        starts[:] = 0
        for i in range(n):
            cursors[source[i]] += 1
        for i in range(starts.shape[0]):
            size = starts[i]
            starts[i] = total
            total += size
        for i in range(n):
            if i + 16 < n:
                prefetch(out + cursors[source[i + 16]])
            size = cursors[source[i]]
            cursors[source[i]] = size + 1
            out[size] = places[i]


def gather_positions(ArrayList positions, const uint32_t[:, ::1] starts, slice parts,
                     int64_t first_word, int64_t last_word):
    """One index of some words, as (positions, starts), from those of some `parts` of a text.

    That of part p is positions[p] and starts[p].
    """
    cdef int64_t words = last_word - first_word, part, word, i, size, first_part, last_part
    first_part, last_part, _ = parts.indices(starts.shape[0])
    cdef int64_t[::1] bounds = np.zeros(words + 2, np.int64)
    cdef const uint32_t *own
    cdef const uint32_t *source
    cdef uint32_t *target
    with nogil:
        for part in range(first_part, last_part):
            own = &starts[part, first_word]
            prefetch(<uint32_t *>positions.places[part, 0] + own[0])
            for word in range(words):
                bounds[word + 2] += own[word + 1] - own[word]
        for word in range(words):
            bounds[word + 2] += bounds[word + 1]
    cdef uint32_t[::1] out = np.empty(bounds[words + 1], np.uint32)
    with nogil:
        for part in range(first_part, last_part):
            own = &starts[part, first_word]
            for word in range(words):
                source = <uint32_t *>positions.places[part, 0] + own[word]
                target, size = <uint32_t *>DATA(out) + bounds[word + 1], own[word + 1] - own[word]
                if size > 8:
                    memcpy(target, source, 4 * size)
                else:
                    for i in range(size):
                        target[i] = source[i]
                bounds[word + 1] += size
    return out.base, bounds.base[:words + 1]
