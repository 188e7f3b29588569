// A listed kernel runs over the entries of a list of cells, sorted by z, y and x. Its first inputs are their indices.
ivec3 entry_place(int n) {
  ivec3 place = ivec3(0);
  for (int axis = 0; axis < NEAP_AXES; axis++) place[axis] = int(f32_at(call.address[axis], n));
  return place;
}

// The first entry that does not come before this cell.
int first_entry(int i, int j, int k) {
  int low = 0, high = call.entries;
  while (low < high) {
    const int n = low + (high - low) / 2;
    const ivec3 place = entry_place(n);
    if (place.z != k ? place.z < k : place.y != j ? place.y < j : place.x < i) low = n + 1;
    else high = n;
  }
  return low;
}

bool is_entry_of(int n, ivec3 place) { return n >= 0 && n < call.entries && entry_place(n) == place; }

// One invocation takes all the entries of a cell, in order.
bool begins_cell(int n) {
  if (n >= call.entries) return false;
  const ivec3 place = entry_place(n);
  return all(greaterThanEqual(place, triple(call.from))) && all(lessThan(place, triple(call.to))) &&
         !is_entry_of(n - 1, place);
}
