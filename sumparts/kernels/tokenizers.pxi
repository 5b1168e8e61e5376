# The "paper" and "technical" rules for text in which every byte outside ASCII is part of a letter.
# Their twins are the patterns in text/rules.py.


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
    return is_alphabetic(byte) or is_digit(byte) or byte == c'_' or byte >= 128


cdef inline bint is_among(uint8_t byte, const char *choices) noexcept nogil:
    while choices[0] and choices[0] != <char>byte:  # unlike strchr, this is inlined
        choices += 1
    return choices[0] != 0


cdef inline bint is_letter_or(uint8_t byte, const char *choices) noexcept nogil:
    return is_letter(byte) or is_among(byte, choices)


cdef inline bint is_in_scheme(uint8_t byte) noexcept nogil:
    return is_alphabetic(byte) or is_digit(byte) or byte == c'+'


cdef inline bint is_possessive(Piece piece, int64_t i) noexcept nogil:
    return (byte_at(piece, i) == c"'" and (byte_at(piece, i + 1) | 32) == c's'
            and not is_letter(byte_at(piece, i + 2)))


# Each function named *_end gives the end of what begins at `start`, or `start` if nothing does.

cdef int64_t url_end(Piece piece, int64_t start) noexcept nogil:
    cdef int64_t i = start, end = start
    if not is_alphabetic(byte_at(piece, i)):
        return start
    while i < start + 16 and is_in_scheme(byte_at(piece, i)):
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
    # Most pieces are a word of plain letters, perhaps with one mark after it.
    while start < piece.length and is_alphabetic(piece.bytes[start]):
        out[start] = piece.bytes[start] | lowercase << 5
        start += 1
    if start and (start == piece.length
                  or start + 1 == piece.length and is_among(piece.bytes[start], b",.);:")):
        out[start] = c' '
        out += start + 1
    else:
        start = 0
    while start < piece.length:
        end = token_end(piece, start, technical)
        for i in range(start, end):
            byte = piece.bytes[i]
            if is_digit(byte) and not technical:
                if not is_digit(byte_at(piece, i - 1)):
                    memcpy(out, b"NUMBER", 6)
                    out += 6
            elif byte > c' ' and byte != 127:
                out[0] = byte | 32 if lowercase and is_alphabetic(byte) else byte
                out += 1
        out[0] = c' '
        out += 1
        start = end
    return out


def tokenize_plain(const uint8_t[::1] data, const int64_t[::1] offsets, bint technical, bint lowercase):
    """The tokens of strings, as text with a line for each."""
    cdef uint8_t[::1] text = np.empty(7 * data.shape[0] + offsets.shape[0], np.uint8)
    cdef uint8_t *out = &text[0]
    cdef Piece piece
    cdef int64_t i
    with nogil:
        for i in range(offsets.shape[0] - 1):
            piece.bytes = <uint8_t *>DATA(data) + offsets[i]
            piece.length = offsets[i + 1] - offsets[i]
            out = write_tokens(piece, technical, lowercase, out)
            out[0] = c'\n'
            out += 1
    return text.base[:out - &text[0]]


def respell(const uint8_t[::1] data, const int64_t[::1] offsets, const uint64_t[::1] respellings,
            bint technical):
    """Valid UTF-8 strings with each character outside ASCII replaced as text/pieces.py says.

    Returns (bytes, offsets), and the numbers of the strings that are left empty, as not plain.
    """
    cdef int64_t n = offsets.shape[0] - 1, string, i = 0, wide, size = 0, n_left = 0
    cdef uint8_t[::1] out = np.empty(4 * data.shape[0] + 8, np.uint8)
    cdef int64_t[::1] bounds = np.zeros(n + 1, np.int64), left = np.empty(n, np.int64)
    cdef const uint8_t *text = <uint8_t *>DATA(data)
    cdef uint64_t new
    cdef bint is_plain
    with nogil:
        wide = -1
        for string in range(n):
            i, is_plain = offsets[string], True
            if wide < i:  # the next byte outside ASCII
                wide = i
                while wide < offsets[n] and text[wide] < 128:
                    wide += 1
            if wide >= offsets[string + 1]:
                memcpy(&out[size], text + i, offsets[string + 1] - i)
                size, i = size + offsets[string + 1] - i, offsets[string + 1]
            while i < offsets[string + 1] and is_plain:
                if text[i] < 128:  # the rule for these two counts characters, and not bytes
                    is_plain = not (technical and (text[i] == c'+' or text[i] == c'%'))
                    new, i = text[i] | 2ULL << 56, i + 1
                elif text[i] < 0xE0:
                    new, i = respellings[(text[i] & 31) << 6 | text[i + 1] & 63], i + 2
                elif text[i] < 0xF0:
                    new = respellings[(text[i] & 15) << 12 | (text[i + 1] & 63) << 6 | text[i + 2] & 63]
                    i += 3
                else:
                    new = 0
                memcpy(&out[size], &new, 8)
                size, is_plain = size + <int64_t>(new >> 56) - 1, is_plain and new >> 56 != 0
            if not is_plain:
                size, left[n_left] = bounds[string], string
                n_left += 1
            bounds[string + 1] = size
    return out.base[:size], bounds.base, left.base[:n_left]
