// The stages of src/fourier/stages.h, on pairs of lines.
//   address: the slab to read, the slab to write, the terms, the buffer that VkFFT transforms;
//   stride_y, stride_z: between lines;   draw: the stride along a line;
//   from: the first line in its plane, and that plane;   to: the lines in a plane, the planes, and a line's length.
layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer Term {
  int from[2];
  real factor[4];
};

#if NEAP_REAL_BITS == 64
#define complex dvec2
#else
#define complex vec2
#endif

const int BEFORE = 0, AFTER = 1, ROOTS = 2;

Term term_of(int table, int element) {
  return Term(call.address[2] + (uint64_t(table) * call.to[2] + element) * (8 + NEAP_REAL_BITS / 2));
}

complex times(Term term, int n, complex z) {
  precise real re = term.factor[2 * n] * z.x - term.factor[2 * n + 1] * z.y;
  precise real im = term.factor[2 * n] * z.y + term.factor[2 * n + 1] * z.x;
  return complex(re, im);
}

complex apply(Term term, complex first, complex second) {
  precise complex sum = times(term, 0, first) + times(term, 1, second);
  return sum;
}

// Where the two lines of a pair start. The last pair may have only one, or none.
int64_t starts[2];
bool exists[2];

void find_pair(int pair) {
  uint count = call.to[0], line = call.from[0] + 2 * pair, plane = call.from[1] + line / count;
  line %= count;
  for (int part = 0; part < 2; part++) {
    starts[part] = int64_t(line) * call.stride_y + int64_t(plane) * call.stride_z;
    exists[part] = plane < call.to[1];
    if (++line == count) line = 0, plane++;
  }
}

#define CELL(slab, part, element) real_at(call.address[slab], starts[part] + (element) * int64_t(call.draw))

complex read_pair(int element) {
  complex z = complex(0);
  if (exists[0]) z.x = CELL(0, 0, element);
  if (exists[1]) z.y = CELL(0, 1, element);
  return z;
}

void write_pair(int element, complex z) {
  if (exists[0]) CELL(1, 0, element) = z.x;
  if (exists[1]) CELL(1, 1, element) = z.y;
}

complex first_stage(int element) {
  Term term = term_of(BEFORE, element);
  return apply(term, read_pair(term.from[0]), read_pair(term.from[1]));
}

#if NEAP_OPTION
// A group takes one pair through both stages, and through Stockham's FFT between them.
shared complex line[2][NEAP_OPTION];

void main() {
  const int n = call.to[2], own = int(gl_LocalInvocationIndex);
  find_pair(group().y);
  for (int element = own; element < n; element += 128) line[0][element] = first_stage(element);
  int now = 0;
  for (int done = 1, radix; done < n; done *= radix, now ^= 1) {
    for (radix = n / done % 4 == 0 ? 4 : 2; n / done % radix != 0;) radix++;
    const int span = done * radix, gap = n / radix;
    barrier();
    for (int element = own; element < n; element += 128) {
      int from = element / span * done + element % done, turn = element % span * (n / span);
      precise complex sum = line[now][from];
      for (int m = 1, root = turn; m < radix; m++, root += root + turn < n ? turn : turn - n)
        sum += times(term_of(ROOTS, root), 0, line[now][from + m * gap]);
      line[now ^ 1][element] = sum;
    }
  }
  barrier();
  for (int element = own; element < n; element += 128) {
    Term term = term_of(AFTER, element);
    write_pair(element, apply(term, line[now][term.from[0]], line[now][term.from[1]]));
  }
}
#else
// Item (x, y) makes element x of the y-th pair: from the slab into the buffer or, if `outputs` is 1, back.
layout(buffer_reference, std430, buffer_reference_align = NEAP_REAL_BITS / 4) buffer Line { complex at[]; };

void main() {
  const ivec3 item = work_item();
  if (any(greaterThanEqual(item, triple(call.items)))) return;
  find_pair(item.y);
  Line line = Line(call.address[3] + uint64_t(item.y) * call.to[2] * (NEAP_REAL_BITS / 4));
  Term term = term_of(AFTER, item.x);
  if (call.outputs == 0) line.at[item.x] = first_stage(item.x);
  else write_pair(item.x, apply(term, line.at[term.from[0]], line.at[term.from[1]]));
}
#endif
