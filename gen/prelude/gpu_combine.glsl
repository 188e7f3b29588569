// Up to eleven levels of a reduction's binary trees. Item (x, y) combines the x-th sixteen of the `to[0]` partial
// results in tree y, and each row of a group then combines its items.
wide partial(ivec3 item, int n) {
  int position = 16 * item.x + n;
  if (position >= call.to[0] || item.y >= call.items[1]) return NEUTRAL;
  return wide_at(call.address[0], int64_t(item.y) * call.to[0] + position);
}

void main() {
  const ivec3 item = work_item();
#define PARTIAL(n) partial(item, n)
  wide total = SIXTEEN(PARTIAL);
  for (int gap = 1; gap < width(); gap *= 2) {
    int place = column() & (2 * gap - 1);
    if (place == gap) hold(0, total);
    barrier();
    if (place == 0) total = combine(total, held[0][gl_LocalInvocationIndex + gap]);
  }
  if (column() == 0 && item.y < call.items[1]) wide_at(call.address[1], row_number(item)) = total;
}
