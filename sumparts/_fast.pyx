"""The inner loops: serial functions over plain arrays, which release the GIL.

The hot ones are C, in ``kernels/*.h``, compiled for each instruction set. ``tests/support/twins.py``
says in NumPy what each one computes. Callers pass only indexes that they made or checked.
"""

import os

import numpy as np

cimport cython
from cython cimport view
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset


cdef extern from "kernels/dispatch.h" nogil:
    enum:
        BREAK
        UNKNOWN
        NO_MEMORY
        MOST_GROUPS
        TILE
        TILE_BITS
        LEVEL_BITS
        LEVELS
    const uint32_t INDEX_MASK

    ctypedef struct CTable "Table":
        int64_t size, capacity, byte_capacity
        uint8_t *bytes
        int64_t *offsets
        int64_t *counts

    ctypedef struct View:
        int64_t first_column, contexts, width
        int64_t window[2]
        const uint64_t *weights[2]
        bint has_all, by_size

    ctypedef struct Rows:
        float *data
        int64_t count, width, stride

    ctypedef struct Batch:
        const int32_t *ids
        const int64_t *offsets
        const int32_t *negatives
        int64_t phrases, n_negatives, longest

    ctypedef struct Sample:
        Rows decoder
        const int32_t *contexts
        const float *weights
        const float *entry_weights
        const float *centre
        int64_t n_contexts, weight_stride

    Rows some_rows(Rows rows, int64_t first, int64_t count)
    int64_t ranking_scratch(int64_t width, const Batch *batch)
    int64_t softmax_scratch(int64_t words, int64_t width, int64_t contexts)

    ctypedef struct Kernels:
        void (*weighted_sum)(const float *, const int32_t *, int64_t, const float *, int64_t,
                             const float *, int64_t, float *) noexcept nogil
        void (*adagrad_row)(const float *, int64_t, float, float *, float *) noexcept nogil
        int64_t (*split_text)(CTable *, const uint8_t *, int64_t, int32_t *) noexcept nogil
        void (*count_windows)(const int32_t *, const uint32_t *, int64_t, int64_t, const View *,
                              int, uint64_t, uint64_t *, uint8_t *, uint8_t *) noexcept nogil
        int64_t (*list_columns)(const uint32_t *, int64_t, uint32_t *) noexcept nogil
        uint16_t *(*drain_row)(uint64_t *, uint8_t *, uint8_t *, int64_t, uint16_t *) noexcept nogil
        int64_t (*unpack_row)(const uint16_t *, const uint16_t *, uint64_t, int32_t *, float *) noexcept nogil
        int64_t (*weigh_row)(int32_t *, float *, int64_t, const int32_t *, const float *, const float *, float,
                             float, int) noexcept nogil
        void (*multiply_tiles)(const void *, int, const uint32_t *, int64_t, const uint32_t *, int64_t, Rows) noexcept nogil
        void (*rows_to_bfloat16)(Rows, const float *, uint32_t *) noexcept nogil
        void (*mean_rows)(const float *, int64_t, const int32_t *, const int64_t *, int64_t,
                          const float *, float *) noexcept nogil
        void (*scale_rows)(Rows, const float *, float *) noexcept nogil
        void (*row_cosines)(Rows, const float *, float *) noexcept nogil
        void (*unscale_gradient)(Rows, Rows, const float *, const float *) noexcept nogil
        void (*add_rows)(const float *, const int32_t *, int64_t, int64_t, Rows) noexcept nogil
        double (*rank_phrases)(Rows, int64_t, const Batch *, float *, float *, int32_t *) noexcept nogil
        void (*keep_best)(const float *, int64_t, int64_t, int32_t, int64_t, float *, int32_t *) noexcept nogil
        void (*dense_product)(const float *, int64_t, int64_t, Rows, Rows, int) noexcept nogil
        double (*softmax_block)(Rows, int64_t, const Sample *, float, float *, Rows, Rows, float *) noexcept nogil
        double (*gather_momentum)(Rows, Rows, Rows, float, Rows, Rows) noexcept nogil
        void (*move_rows)(Rows, Rows, float, float, float, float, Rows, float *) noexcept nogil
        void (*fit_ngrams)(const int32_t *, const int64_t *, int64_t, const float *, const float *, float,
                           float *, float *) noexcept nogil

    const Kernels *kernels_at(int level)
    void prefetch "PREFETCH"(const void *address)
    uint32_t bits_of(float value)
    uint32_t nearest_with_tail(uint32_t bits, uint32_t tail, int n)
    float float_of(uint32_t bits)
    float value_of_level(uint32_t level)
    uint64_t scramble(uint64_t word)
    uint64_t tag_of(const uint8_t *string, int64_t length)
    const uint16_t *get_entry(const uint16_t *packed, const uint16_t *end, uint64_t columns,
                              uint64_t *next_column, uint64_t *count)
    uint16_t *put_number(uint16_t *out, uint64_t number)
    const void *home_slot(const CTable *table, uint64_t tag)
    int grow_table(CTable *table)
    void free_table(CTable *table)
    int64_t add_tagged(CTable *table, const uint8_t *string, int64_t length, uint64_t tag,
                       int64_t count)
    int look_up(CTable *table, const uint8_t *bytes, const int64_t *starts, const int64_t *stops,
                int64_t n, const int64_t *counts, int32_t *ids)


_LEVELS = ("baseline", "neon", "avx2", "avx512")
cdef const Kernels *kernels
cdef str chosen


def instruction_sets():
    """Those that this processor runs, slowest first."""
    return [name for level, name in enumerate(_LEVELS) if kernels_at(level) != NULL]


def instruction_set():
    """The one in use."""
    return chosen


def use_instruction_set(str name):
    global kernels, chosen
    if name not in instruction_sets():
        raise ValueError(f"SUMPARTS_ISA is {name!r}, but this processor runs {instruction_sets()}")
    kernels, chosen = kernels_at(_LEVELS.index(name)), name


use_instruction_set(os.environ.get("SUMPARTS_ISA") or instruction_sets().pop())


cdef extern from *:
    """
    #define DATA(view) ((void *)(view).data)
    """
    # The address of a memory view's first item. Unlike &view[0], it is defined for an empty one.
    void *DATA(...) noexcept nogil


include "kernels/strings.pxi"
include "kernels/shared_table.pxi"
include "kernels/runs.pxi"
include "kernels/tokens.pxi"
include "kernels/counts.pxi"
include "kernels/forgetting.pxi"
include "kernels/algebra.pxi"
include "kernels/learning.pxi"
include "kernels/terms.pxi"
include "kernels/items.pxi"
include "kernels/spelling.pxi"
include "kernels/documents.pxi"
include "kernels/classifier.pxi"
