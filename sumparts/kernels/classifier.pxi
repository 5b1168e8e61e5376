# The classifier's solver and its scores. tests/classifier/test_classifier_kernels.py has the same
# in NumPy.

from libc.stdint cimport int8_t


def svm_sweep(const float[::1] values, const int32_t[::1] ids, const int64_t[::1] offsets,
              const float[::1] part_values, const int32_t[::1] part_ids,
              const int64_t[::1] part_offsets, const int64_t[::1] order, const float[::1] costs,
              const uint8_t[:, ::1] targets, const float[:, ::1] variances, float[:, ::1] duals,
              float[:, ::1] weights):
    """A step of dual coordinate descent for each text in `order`, in an SVM for each column.

    The features are one CSR matrix, of texts by tokens, times another, of tokens by their parts.
    That product is far larger than either, so only a row of it is held. The loss is the squared
    hinge times the text's cost, and the penalty is each weight's square over twice its variance.
    """
    cdef int64_t width = weights.shape[1], features = weights.shape[0], k, text, i, j, n, changes
    cdef int32_t[::1] places = np.zeros(features, np.int32), row_ids = np.zeros(features + 1, np.int32)
    cdef float[:, ::1] row = np.empty((2, features + 1), np.float32)
    cdef float[:, ::1] lanes = np.empty((3, width), np.float32)
    cdef int32_t[::1] changed = np.empty(width, np.int32)
    cdef float *amounts = &row[0, 0]
    cdef float *squares = &row[1, 0]
    cdef float *slopes = &lanes[0, 0]
    cdef float *curvatures = &lanes[1, 0]
    cdef float *steps = &lanes[2, 0]
    cdef float *target
    cdef const float *variance
    cdef float ridge, dual, amount
    cdef int32_t place, feature
    with nogil:
        for k in range(order.shape[0]):
            text, n = order[k], 0
            for i in range(offsets[text], offsets[text + 1]):
                for j in range(part_offsets[ids[i]], part_offsets[ids[i] + 1]):
                    feature = part_ids[j]
                    place = places[feature]  # from 1, so that 0 is a feature that is new
                    amounts[n], row_ids[n] = 0, feature
                    n += place == 0
                    place = n if place == 0 else place
                    places[feature] = place
                    amounts[place - 1] += values[i] * part_values[j]
            for i in range(n):
                places[row_ids[i]] = 0
                squares[i] = amounts[i] * amounts[i]
            kernels.weighted_sum(amounts, &row_ids[0], n, &weights[0, 0], features, NULL, width, slopes)

            ridge, changes = 0.5 / costs[text], 0
            for j in range(width):
                slopes[j] = 1 - (2 * targets[text, j] - 1) * slopes[j] - ridge * duals[text, j]
                changed[changes] = j
                changes += (slopes[j] > 0) | (duals[text, j] > 0)
            if not changes:
                continue
            kernels.weighted_sum(squares, &row_ids[0], n, &variances[0, 0], features, NULL, width,
                                 curvatures)
            for j in range(width):
                dual = max(<float>0, duals[text, j] + slopes[j] / (curvatures[j] + ridge))
                steps[j] = (2 * targets[text, j] - 1) * (dual - duals[text, j])
                duals[text, j] = dual
            for i in range(n):
                target, variance, amount = &weights[row_ids[i], 0], &variances[row_ids[i], 0], amounts[i]
                if 4 * changes < width:
                    for j in range(changes):
                        target[changed[j]] += amount * steps[changed[j]] * variance[changed[j]]
                else:
                    for j in range(width):
                        target[j] += amount * steps[j] * variance[j]


def add_label_weights(const float[::1] values, const int32_t[::1] ids, const int64_t[::1] offsets,
                      const int8_t[::1] levels, const uint16_t[::1] labels,
                      const int64_t[::1] starts, const float[::1] scales, float[:, ::1] out):
    """Add to `out` one CSR matrix times another, whose rows are `levels` times their `scales`."""
    cdef int64_t width = out.shape[1], row, i, j, first, count
    cdef const int8_t *level
    cdef float *sums
    cdef float amount
    with nogil:
        for row in range(out.shape[0]):
            sums = &out[row, 0]
            for i in range(offsets[row], offsets[row + 1]):
                first, amount = starts[ids[i]], values[i] * scales[ids[i]]
                count, level = starts[ids[i] + 1] - first, <int8_t *>DATA(levels) + first
                if count == width:  # it has every label, in order
                    for j in range(width):
                        sums[j] += amount * level[j]
                else:
                    for j in range(count):
                        sums[labels[first + j]] += amount * level[j]
