// The passes that src/vulkan/fills.h joins. Item (x, 0, z) fills the x-th cell of part z.
//   address: cell (0, 0, 0) of the slab, and then the parts themselves.
struct Part {
  int from[3], to[3], shift[3];
  int scale;       // A cell is this times the one that is `shift` away,
  uint64_t offset; // plus the number with these bits.
  uint64_t faults;
};
layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer Parts { Part part[]; };

int64_t index_of(ivec3 at) { return at.x + at.y * call.stride_y + at.z * call.stride_z; }

void main() {
  const ivec3 item = work_item();
  Parts parts = Parts(tail + 8);
#define PART(n) parts.part[n]
  const int own = group().z;
  const ivec3 from = triple(PART(own).from), size = triple(PART(own).to) - from;
  if (item.y > 0 || item.x >= size.x * size.y * size.z) return;
  const ivec3 target = from + ivec3(item.x % size.x, item.x / size.x % size.y, item.x / size.x / size.y);

  // Follows the cell back through the earlier parts, which may not have been stored yet.
  ivec3 source = target;
  uint passed = 0;
  bool is_read = true;
  for (int n = own; n >= 0 && is_read; n--) {
    if (any(lessThan(source, triple(PART(n).from))) || any(greaterThanEqual(source, triple(PART(n).to)))) continue;
    source += triple(PART(n).shift);
    passed |= 1u << n;
    is_read = PART(n).scale != 0;
  }
  precise real value = 0;
  if (is_read) value = real_at(call.address[0], index_of(source));
  for (; passed != 0; passed &= passed - 1) {
    int n = findLSB(passed);
    real offset = real_from_bits(PART(n).offset);
    value = PART(n).scale == 0 ? offset : (PART(n).scale < 0 ? -value : value) + offset;
  }
  real_at(call.address[0], index_of(target)) = value;
  if (!is_finite(value)) keep_least(PART(own).faults, item.x);
}
