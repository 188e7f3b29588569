// One stage of src/fourier/stages.h. Item (x, y) makes element x of the y-th pair of lines: from a slab into the
// buffer that VkFFT transforms or, if `outputs` is 1, back.
//   address: the slab, the buffer, the stage's terms, the first line;   stride_y, stride_z: between lines;
//   draw: the stride along a line;   to: the lines in a plane, and the planes.
layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer Term {
  int from[2];
  real factor[4];
};

#if NEAP_REAL_BITS == 64
#define real_at f64_at
#else
#define real_at f32_at
#endif

bool has_line(int64_t line) { return line < int64_t(call.to[0]) * call.to[1]; }

int64_t cell_of(int64_t line, int element) {
  return line % call.to[0] * call.stride_y + line / call.to[0] * call.stride_z + element * int64_t(call.draw);
}

void main() {
  const ivec3 item = work_item();
  if (any(greaterThanEqual(item, triple(call.items)))) return;
  const uint64_t slab = call.address[0], pairs = call.address[1];
  const int64_t line = int64_t(call.address[3]) + 2 * item.y, start = 2 * int64_t(item.y) * call.items[0];
  const bool is_last = call.outputs == 1;
  Term term = Term(call.address[2] + uint64_t(item.x) * (8 + NEAP_REAL_BITS / 2));

  precise real sum[2] = {0, 0};
  for (int n = 0; n < 2; n++) {
    real value[2] = {0, 0};
    for (int part = 0; part < 2; part++)
      if (is_last) value[part] = real_at(pairs, start + 2 * term.from[n] + part);
      else if (has_line(line + part)) value[part] = real_at(slab, cell_of(line + part, term.from[n]));
    sum[0] += term.factor[2 * n] * value[0] - term.factor[2 * n + 1] * value[1];
    sum[1] += term.factor[2 * n] * value[1] + term.factor[2 * n + 1] * value[0];
  }
  for (int part = 0; part < 2; part++)
    if (!is_last) real_at(pairs, start + 2 * item.x + part) = sum[part];
    else if (has_line(line + part)) real_at(slab, cell_of(line + part, item.x)) = sum[part];
}
