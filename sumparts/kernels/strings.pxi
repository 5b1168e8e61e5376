# Byte strings and their ids. A list of strings is (bytes, offsets).

from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.dict cimport PyDict_GetItemWithError
from cpython.ref cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize


cdef copy_of(const void *source, int64_t n, dtype):
    result = np.empty(n, dtype)
    cdef uint8_t[::1] target = result.view(np.uint8)
    if n:
        with nogil:
            memcpy(DATA(target), source, target.shape[0])
    return result


@cython.final
cdef class Table:
    """Numbers byte strings in order of arrival, and counts them. Threads may share `find` only."""

    cdef CTable table

    def __cinit__(self):
        if grow_table(&self.table):
            raise MemoryError

    def __dealloc__(self):
        free_table(&self.table)

    def __len__(self):
        return self.table.size

    @property
    def nbytes(self):
        return 48 * self.table.capacity + self.table.byte_capacity

    def contents(self):
        """(bytes, offsets, counts), in order of id."""
        cdef CTable *table = &self.table
        return (copy_of(table.bytes, table.offsets[table.size], np.uint8),
                copy_of(table.offsets, table.size + 1, np.int64),
                copy_of(table.counts, table.size, np.int64))

    def add(self, const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops,
            const int64_t[::1] counts not None):
        """Count each data[start:stop], and return the ids."""
        return self.look_up(data, starts, stops, <int64_t *>DATA(counts))

    def find(self, const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops):
        """The id of each data[start:stop], or UNKNOWN."""
        return self.look_up(data, starts, stops, NULL)

    cdef look_up(self, const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops,
                 const int64_t *counts):
        cdef int32_t[::1] ids = np.empty(starts.shape[0], np.int32)
        cdef int failed
        with nogil:
            failed = look_up(&self.table, <uint8_t *>DATA(data), <int64_t *>DATA(starts),
                             <int64_t *>DATA(stops), starts.shape[0], counts, <int32_t *>DATA(ids))
        if failed:
            raise MemoryError
        return ids.base

    def split(self, const uint8_t[::1] text):
        """Count the tokens between ASCII white space; return their ids, with BREAK at line ends."""
        if text.shape[0] >> 32:
            raise ValueError("A single text of more than 4 GiB is too long. Split it into several.")
        cdef int32_t[::1] ids = np.empty(text.shape[0], np.int32)
        cdef int64_t n
        with nogil:
            n = kernels.split_text(&self.table, <uint8_t *>DATA(text), text.shape[0],
                                   <int32_t *>DATA(ids))
        if n < 0:
            raise MemoryError
        return copy_of(DATA(ids), n, np.int32)

    def add_sentences(self, list sentences, key_to_bytes):
        """The same for lists of tokens. `key_to_bytes` gives the bytes of any unusual token."""
        cdef list sentence
        cdef int32_t[::1] ids = np.empty(sum(map(len, sentences)) + len(sentences), np.int32)
        cdef int64_t n = 0
        cdef Py_ssize_t length
        cdef const uint8_t *string
        cdef bytes encoded
        cdef uint8_t digits[20]
        cdef int overflow
        cdef long long number
        for sentence in sentences:
            for token in sentence:
                string = NULL
                if type(token) is str:
                    try:
                        string = <const uint8_t *>PyUnicode_AsUTF8AndSize(token, &length)
                    except UnicodeEncodeError:  # half of a surrogate pair
                        pass
                elif type(token) is int:  # as text/keys.py spells it, without a call for each id
                    number, length = PyLong_AsLongLongAndOverflow(token, &overflow), 1
                    if number >= 0:
                        while number or length == 1:
                            digits[20 - length] = 48 + number % 10
                            number, length = number // 10, length + 1
                        digits[20 - length] = 0xFF
                        string = &digits[20 - length]
                if string == NULL or string[0] == 0xEF:  # which may begin a byte-order mark
                    encoded = key_to_bytes(token)
                    string, length = encoded, len(encoded)
                if n + 1 >= ids.shape[0]:
                    raise RuntimeError("a sentence grew while it was read")
                ids[n] = add_tagged(&self.table, string, length, tag_of(string, length), 1)
                if ids[n] < 0:
                    raise MemoryError
                n += 1
            ids[n] = BREAK
            n += 1
        return ids.base[:n]


def hash_strings(const uint8_t[::1] data, const int64_t[::1] offsets):
    """A 64-bit hash of each string, the same on every machine."""
    cdef uint64_t[::1] hashes = np.empty(offsets.shape[0] - 1, np.uint64)
    cdef const uint8_t *start = <uint8_t *>DATA(data)
    cdef int64_t i
    with nogil:
        for i in range(hashes.shape[0]):
            hashes[i] = scramble(tag_of(start + offsets[i], offsets[i + 1] - offsets[i]))
    return hashes.base


def gather(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] stops):
    """The strings data[start:stop], as (bytes, offsets)."""
    cdef int64_t[::1] offsets = np.zeros(starts.shape[0] + 1, np.int64)
    cdef int64_t i
    with nogil:
        for i in range(starts.shape[0]):
            offsets[i + 1] = offsets[i] + stops[i] - starts[i]
    cdef uint8_t[::1] out = np.empty(offsets[starts.shape[0]], np.uint8)
    with nogil:
        for i in range(starts.shape[0]):
            memcpy(<uint8_t *>DATA(out) + offsets[i], <uint8_t *>DATA(data) + starts[i],
                   stops[i] - starts[i])
    return out.base, offsets.base


def index_phrases(list phrases, dict key_to_index, int64_t size):
    """(ids, offsets) for lists of tokens, with UNKNOWN for a token that has no row below `size`."""
    cdef int64_t[::1] offsets = np.zeros(len(phrases) + 1, np.int64)
    cdef int32_t[::1] ids = np.empty(sum(map(len, phrases)), np.int32)
    cdef int64_t n = 0, i, index
    cdef PyObject *found
    for i, phrase in enumerate(phrases):
        for token in phrase:
            if n == ids.shape[0]:
                raise RuntimeError("a phrase grew while it was read")
            found = PyDict_GetItemWithError(key_to_index, token)
            index = <object>found if found != NULL else UNKNOWN
            ids[n] = index if 0 <= index < size else UNKNOWN
            n += 1
        offsets[i + 1] = n
    return ids.base[:n], offsets.base


include "tokenizers.pxi"
