/* The optimiser's passes over the rows of the encoder and the decoder. See learning/optimiser.py. */

/* gradient += basis @ change; momentum = kept * momentum + gradient; gram = momentum.T @ momentum.
   Returns the sum of that gradient's squares. A few rows at a time go through all three. */
TARGET static double FOR_ISA(gather_momentum)(Rows gradient, Rows basis, Rows change, float kept, Rows momentum, Rows gram) {
    double squares = 0;
    for (int64_t first = 0; first < gradient.count; first += 96) {
        const Rows shrunk = some_rows(gradient, first, 96), moment = some_rows(momentum, first, 96);
        FOR_ISA(dense_product)(row_of(basis, first), basis.stride, 1, change, shrunk, 1);
        for (int64_t row = 0; row < shrunk.count; row++) {
            float *restrict out = row_of(moment, row);
            const float *in = row_of(shrunk, row);
            squares += FOR_ISA(dot)(in, in, shrunk.width);
#pragma omp simd simdlen(LANES)
            for (int64_t j = 0; j < shrunk.width; j++) out[j] = kept * out[j] + in[j];
        }
        FOR_ISA(dense_product)(moment.data, 1, moment.stride, moment, gram, first > 0);
    }
    return squares;
}

/* Adam with weight decay, and one second moment for each row. */
TARGET static void FOR_ISA(move_rows)(Rows values, Rows gradient, float decay, float kept, float squares_kept,
                                      float rate, Rows momentum, float *squares) {
    for (int64_t row = 0; row < values.count; row++) {
        float *restrict value = row_of(values, row), *restrict moment = row_of(momentum, row), square = 0;
        const float *in = row_of(gradient, row);
#pragma omp simd reduction(+ : square) simdlen(LANES)
        for (int64_t j = 0; j < values.width; j++) {
            const float decayed = in[j] + decay * value[j];
            moment[j] = kept * moment[j] + decayed;
            square += decayed * decayed;
        }
        squares[row] = squares_kept * squares[row] + square;
        FOR_ISA(add_scaled)(value, -rate / sqrtf(squares[row] + 1e-30f), moment, values.width);
    }
}
