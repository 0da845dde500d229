/* floats.h: matrix products over floats and pairs of bf16, and the packing of their operands. */
#pragma once

enum { NARROW_ROWS = 8 };

INLINE Vec multiply_add(Vec sums, const float *a, Vec b, bool bf16) {
#ifdef HAS_BF16
    if (bf16)
        return vec_dot_bf16(sums, a, b);
#endif
    (void)bf16;
    return vec_fma(splat(*a), b, sums);
}

/* One register tile at (row, col). `rows` and `vectors` are constants; the last vector has `lanes`. */
INLINE void float_tile(const Product *p, int row, int col, int rows, int vectors, int lanes, bool bf16) {
    Vec sums[NARROW_ROWS][TILE_VECTORS];
    UNROLLED (r, rows)
        UNROLLED (v, vectors)
            sums[r][v] = splat(0);
    /* A tile's rows lie too far apart for the processor to foresee. */
    UNROLLED (r, rows)
        __builtin_prefetch(p->c.data + (size_t)(row + r) * p->c.stride + col, 1);
    size_t a_row = p->a_row, a_step = p->a_step, b_step = p->b_step;
    const float *a = p->a + (size_t)row * a_row, *b = p->b + col;
#pragma GCC unroll 4
    for (size_t k = 0, depth = (size_t)p->depth; k < depth; k++) {
        Vec across[TILE_VECTORS];
        UNROLLED (v, vectors)
            across[v] = load(b + k * b_step + v * LANES, lanes);
        UNROLLED (r, rows)
            UNROLLED (v, vectors)
                sums[r][v] = multiply_add(sums[r][v], a + k * a_step + r * a_row, across[v], bf16);
    }
    Vec scale = splat(p->scale);
    Tensor c = p->c, addend = p->addend;
    UNROLLED (r, rows) {
        float *to = c.data + (size_t)(row + r) * c.stride + col;
        const float *more = tensor_row(addend, row + r);
        UNROLLED (v, vectors)
            store(to + v * LANES, vec_fma(sums[r][v], scale, load_optional(more, col + v * LANES, lanes)),
                  lanes);
    }
}

INLINE void float_strip(const Product *p, int col, int rows, int vectors, int lanes, bool bf16) {
    int row = 0;
    for (; row + rows <= p->c.rows; row += rows)
        float_tile(p, row, col, rows, vectors, lanes, bf16);
    if (rows > 4 && row + 4 <= p->c.rows)
        float_tile(p, row, col, 4, vectors, lanes, bf16), row += 4;
    if (row + 2 <= p->c.rows)
        float_tile(p, row, col, 2, vectors, lanes, bf16), row += 2;
    if (row < p->c.rows)
        float_tile(p, row, col, 1, vectors, lanes, bf16);
}

INLINE void float_product(const Product *p, bool bf16) {
    int col = 0;
    for (; col + TILE_VECTORS * LANES <= p->c.cols; col += TILE_VECTORS * LANES)
        float_strip(p, col, TILE_ROWS, TILE_VECTORS, LANES, bf16);
    if (TILE_VECTORS > 2 && col + 2 * LANES <= p->c.cols)
        float_strip(p, col, NARROW_ROWS, 2, LANES, bf16), col += 2 * LANES;
    for (; col < p->c.cols; col += LANES)
        float_strip(p, col, NARROW_ROWS, 1, MIN(LANES, p->c.cols - col), bf16);
}

static void product(const Product *p) {
    float_product(p, false);
}

/* To the nearest bf16, and to the even one at a tie. */
INLINE Vec round_to_bf16(Vec value) {
    Bits bits = (Bits)value;
    return (Vec)((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000);
}

/* Zeros outside the tensor, unless the caller knows that it is `inside`. */
INLINE Vec load_padded(Tensor from, int row, int col, bool inside) {
    if (!inside && (row >= from.rows || col >= from.cols))
        return splat(0);
    return load(from.data + (size_t)row * from.stride + col, inside ? LANES : MIN(LANES, from.cols - col));
}

INLINE Vec load_words(Tensor from, int row, int col, Words words, bool inside) {
#ifdef HAS_BF16
    if (words == WORDS_PAIRS_IN_ROW)
        return vec_join_bf16(load_padded(from, row, 2 * col, inside),
                             load_padded(from, row, 2 * col + LANES, inside));
    if (words == WORDS_PAIRS_OF_ROWS)
        return vec_pair_bf16(load_padded(from, 2 * row, col, inside),
                             load_padded(from, 2 * row + 1, col, inside));
#endif
    Vec value = load_padded(from, row, col, inside);
    return words == WORDS_ROUNDED ? round_to_bf16(value) : value;
}

INLINE void pack_words(float *to, size_t stride, Tensor from, Words words, bool transpose) {
    int down = words == WORDS_PAIRS_OF_ROWS ? 2 : 1, across = words == WORDS_PAIRS_IN_ROW ? 2 : 1;
    int rows = (from.rows + down - 1) / down, cols = (from.cols + across - 1) / across;
    for (int row = 0; !transpose && row < rows; row++)
        for (int col = 0; col < cols; col += LANES)
            store(to + row * stride + col, load_words(from, row, col, words, false), LANES);
    for (int row = 0; transpose && row < rows; row += LANES) {
        for (int col = 0; col < cols; col += LANES) {
            Vec block[LANES];
            if ((row + LANES) * down <= from.rows && (col + LANES) * across <= from.cols) {
                UNROLLED (i, LANES)
                    block[i] = load_words(from, row + i, col, words, true);
            } else {
                UNROLLED (i, LANES)
                    block[i] = load_words(from, row + i, col, words, false);
            }
            vec_transpose(block);
            UNROLLED (i, LANES)
                store(to + (col + i) * stride + row, block[i], LANES);
        }
    }
}

static void pack(float *to, size_t stride, Tensor from, Words words, bool transpose) {
    if (words == WORDS_FLOAT)
        pack_words(to, stride, from, WORDS_FLOAT, transpose);
#ifdef HAS_BF16
    else if (words == WORDS_PAIRS_IN_ROW)
        pack_words(to, stride, from, WORDS_PAIRS_IN_ROW, transpose);
    else
        pack_words(to, stride, from, WORDS_PAIRS_OF_ROWS, transpose);
#else
    else
        pack_words(to, stride, from, WORDS_ROUNDED, transpose);
#endif
}

#ifdef HAS_BF16
static void product_bf16(const Product *p) {
    float_product(p, true);
}
#endif
