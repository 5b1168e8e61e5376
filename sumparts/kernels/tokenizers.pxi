# The "paper" and "technical" rules for ASCII. Their twins are the patterns in text/rules.py.

from libc.string cimport strchr


cdef struct Piece:
    const uint8_t *bytes
    int64_t length


cdef inline uint8_t byte_at(Piece piece, int64_t i) noexcept nogil:
    return piece.bytes[i] if 0 <= i < piece.length else 0


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return c'0' <= byte <= c'9'


cdef inline bint is_alphabetic(uint8_t byte) noexcept nogil:
    return c'a' <= (byte | 32) <= c'z'


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return is_alphabetic(byte) or is_digit(byte) or byte == c'_'


cdef inline bint is_among(uint8_t byte, const char *choices) noexcept nogil:
    return byte != 0 and strchr(choices, byte) != NULL


cdef inline bint is_letter_or(uint8_t byte, const char *choices) noexcept nogil:
    return is_letter(byte) or is_among(byte, choices)


cdef inline bint is_possessive(Piece piece, int64_t i) noexcept nogil:
    return (byte_at(piece, i) == c"'" and (byte_at(piece, i + 1) | 32) == c's'
            and not is_letter(byte_at(piece, i + 2)))


# Each function named *_end gives the end of what begins at `start`, or `start` if nothing does.

cdef int64_t url_end(Piece piece, int64_t start) noexcept nogil:
    cdef int64_t i = start, end = start
    if not is_alphabetic(byte_at(piece, i)):
        return start
    while i < start + 16 and is_letter_or(byte_at(piece, i), b"+") and piece.bytes[i] != c'_':
        i += 1
    if byte_at(piece, i) == c':' and byte_at(piece, i + 1) == byte_at(piece, i + 2) == c'/':
        i += 3
    elif (i == start + 3 and byte_at(piece, i) == c'.' and (piece.bytes[start] | 32)
          == (piece.bytes[start + 1] | 32) == (piece.bytes[start + 2] | 32) == c'w'):
        i += 1
    else:
        return start
    while True:
        while is_among(byte_at(piece, i), b".,;:!?'*"):
            i += 1
        if byte_at(piece, i) == c'(':
            i += 1
            while is_letter_or(byte_at(piece, i), b"/#%&=+~@$-.,;:!?'*"):
                i += 1
            if byte_at(piece, i) != c')':
                return end
        elif not is_letter_or(byte_at(piece, i), b"/#%&=+~@$-"):
            return end
        i += 1
        end = i


cdef int64_t prefix_end(Piece piece, int64_t start) noexcept nogil:
    cdef uint8_t before = byte_at(piece, start - 1)
    cdef int64_t i = start
    if is_among(byte_at(piece, i), b"@#"):
        return start if is_letter(before) else start + 1
    i += is_among(byte_at(piece, i), b"+-")
    i += byte_at(piece, i) == c'.'
    return i if is_digit(byte_at(piece, i)) and not is_letter_or(before, b".)]%+-") else start


cdef int64_t joiner_end(Piece piece, int64_t start, bint technical) noexcept nogil:
    cdef uint8_t byte = byte_at(piece, start), before = byte_at(piece, start - 1)
    cdef uint8_t after = byte_at(piece, start + 1)
    cdef int64_t i = start + 1
    if byte == c"'":
        return start + (not is_possessive(piece, start))
    if not technical:
        return start
    if is_among(byte, b".@&-") or (is_among(byte, b",:/") and is_digit(before) and is_digit(after)):
        return start + 1
    if byte == c'+':
        if is_digit(byte_at(piece, start - 2)) and (before | 32) == c'e' and is_digit(after):
            return start + 1
        if after == c'+' and is_digit(byte_at(piece, start + 2)):
            return start + 2
    if is_among(byte, b"+%"):
        while i <= start + 64 and is_letter_or(byte_at(piece, i), b".+%-"):
            i += 1
        return start + (byte_at(piece, i) == c'@')
    return start


cdef int64_t suffix_end(Piece piece, int64_t start) noexcept nogil:
    cdef int64_t i = start + is_among(byte_at(piece, start), b"+#")
    i += byte_at(piece, start) == byte_at(piece, start + 1) == c'+'
    return start if is_letter_or(byte_at(piece, i), b"+#") else i


cdef int64_t token_end(Piece piece, int64_t start, bint technical) noexcept nogil:
    cdef int64_t end = url_end(piece, start) if technical else start
    if end > start:
        return end
    if is_possessive(piece, start):
        return start + 2
    cdef int64_t i = prefix_end(piece, start) if technical else start
    if not is_letter(byte_at(piece, i)):
        return start + 1
    while is_letter(byte_at(piece, i)):
        while is_letter(byte_at(piece, i)):
            i += 1
        end = i
        i = joiner_end(piece, end, technical)
    return suffix_end(piece, end) if technical else end


cdef uint8_t *write_tokens(Piece piece, bint technical, bint lowercase, uint8_t *out) noexcept nogil:
    cdef int64_t start = 0, end, i
    cdef uint8_t byte
    while start < piece.length:
        end = token_end(piece, start, technical)
        for i in range(start, end):
            byte = piece.bytes[i]
            if is_digit(byte) and not technical:
                if not is_digit(byte_at(piece, i - 1)):
                    memcpy(out, b"NUMBER", 6)
                    out += 6
            elif c' ' < byte < 127:
                out[0] = byte | 32 if lowercase and is_alphabetic(byte) else byte
                out += 1
        out[0] = c' '
        out += 1
        start = end
    return out


def tokenize_ascii(const uint8_t[::1] data, const int64_t[::1] offsets, bint technical=False,
                   bint lowercase=True):
    """The tokens of ASCII strings, as text with a line for each. Other strings get blank lines."""
    cdef uint8_t[::1] text = np.empty(7 * data.shape[0] + offsets.shape[0], np.uint8)
    cdef uint8_t *out = &text[0]
    cdef Piece piece
    cdef uint8_t high_bits
    cdef int64_t i, j
    with nogil:
        for i in range(offsets.shape[0] - 1):
            piece.bytes = <uint8_t *>DATA(data) + offsets[i]
            piece.length = offsets[i + 1] - offsets[i]
            high_bits = 0
            for j in range(piece.length):
                high_bits |= piece.bytes[j]
            if high_bits < 128:
                out = write_tokens(piece, technical, lowercase, out)
            out[0] = c'\n'
            out += 1
    return text.base[:out - &text[0]]
