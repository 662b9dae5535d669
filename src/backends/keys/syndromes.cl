// The parities of a frame's checks, 32 at a time.

COMMON uint with_bytes_reversed(uint word) {
  return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

// NOLINTBEGIN(*-implicit-widening-*): a GPU is faster with 32-bit indices.
COMMON void find_syndrome(const struct KeyView* view) {
  GLOBAL const uint* const packed = (GLOBAL const uint*)view->bits;
  const uint words = view->z / 32;
  FOR_EACH_BELOW(item, view->all_rows * words) {
    const uint row = item / words;
    uint parities = 0;
    for (uint edge = view->rows[row]; edge < view->rows[row + 1]; ++edge) {
      GLOBAL const uint* const column = packed + column_of(view->edges[edge]) * words;
      const uint lift = lift_of_edge(view, view->edges[edge], item % words * 32);
      const uint next = lift / 32 + 1 == words ? 0 : lift / 32 + 1;
      const ulong both =
          (ulong)with_bytes_reversed(column[lift / 32]) << 32 | with_bytes_reversed(column[next]);
      parities ^= (uint)(both >> (32 - lift % 32));
    }
    ((GLOBAL uint*)view->checks)[item] = with_bytes_reversed(parities);
  }
}
// NOLINTEND(*-implicit-widening-*)
