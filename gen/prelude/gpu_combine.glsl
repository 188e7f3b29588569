// Four levels of a reduction's binary tree. Item (x, y) combines the x-th sixteen of the `to[0]` partial
// results in group y.
void main() {
  const ivec3 item = work_item();
  if (any(greaterThanEqual(item, triple(call.items)))) return;
  wide values[16];
  for (int n = 0; n < 16; n++) {
    int position = 16 * item.x + n;
    values[n] = NEUTRAL;
    if (position < call.to[0]) values[n] = wide_at(call.address[0], int64_t(item.y) * call.to[0] + position);
  }
  for (int gap = 1; gap < 16; gap *= 2)
    for (int n = 0; n < 16; n += 2 * gap) values[n] = combine(values[n], values[n + gap]);
  wide_at(call.address[1], item_number(item)) = values[0];
}
