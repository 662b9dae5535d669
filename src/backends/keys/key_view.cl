// A frame's arrays, and the memory that its group of threads shares.

// A bin holds the posteriors of this many magnitudes. The last one holds all larger ones too.
#define STEPS_IN_A_BIN 8
#define KEY_BINS 1024

struct KeyRoom {
  uint histogram[KEY_BINS];
  uint doubt;
  uint odd_checks;
  uint last_bin;
  float share_of_last;
};

struct KeyView {
  GLOBAL const uint* rows;
  GLOBAL const uint* edges;
  GLOBAL uchar* bits;
  GLOBAL uchar* checks;
  GLOBAL uchar* marks;
  GLOBAL short* posteriors;
  GLOBAL short* biases;
  GLOBAL short* messages;
  uint z;
  uint all_rows;
  uint variables;
};

COMMON struct KeyView view_of_key(GLOBAL uchar* arena, GLOBAL const struct KeyFrame* frame) {
  const struct KeyView view = {(GLOBAL const uint*)(arena + frame->rows),
                               (GLOBAL const uint*)(arena + frame->edges),
                               arena + frame->bits,
                               arena + frame->checks,
                               arena + frame->marks,
                               (GLOBAL short*)(arena + frame->posteriors),
                               (GLOBAL short*)(arena + frame->biases),
                               (GLOBAL short*)(arena + frame->messages),
                               frame->z,
                               frame->all_rows,
                               frame->columns * frame->z};
  return view;
}

// NOLINTBEGIN(*-implicit-widening-*): a GPU is faster with 32-bit indices.
struct KeyRow {
  uint number;
  uint first_edge;
  uint degree;
};

COMMON struct KeyRow row_at(const struct KeyView* view, uint number) {
  const struct KeyRow row = {number, view->rows[number],
                             view->rows[number + 1] - view->rows[number]};
  return row;
}

COMMON uint column_of(uint edge) { return edge / KEY_EDGE_COLUMN; }
COMMON uint shift_of(uint edge) { return edge % KEY_EDGE_COLUMN; }

COMMON uint start_of_column(const struct KeyView* view, uint edge) {
  return column_of(edge) * (view->z + KEY_SEAM);
}

// Where in its block column an edge of this check has its variable.
COMMON uint lift_of_edge(const struct KeyView* view, uint edge, uint check) {
  const uint lift = check + shift_of(edge);
  return min(lift, lift - view->z);
}

COMMON uint place_of_edge(const struct KeyView* view, uint edge, uint check) {
  return start_of_column(view, edge) + lift_of_edge(view, edge, check);
}

COMMON GLOBAL short* posterior_of_edge(const struct KeyView* view, uint edge, uint check) {
  return view->posteriors + place_of_edge(view, edge, check);
}

// The posteriors of the eight variables of one packed byte.
COMMON GLOBAL short* posteriors_of_byte(const struct KeyView* view, uint byte) {
  return view->posteriors + 8 * byte + 8 * byte / view->z * KEY_SEAM;
}
// NOLINTEND(*-implicit-widening-*)
