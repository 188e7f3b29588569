// How a reduction combines two values.
#if NEAP_REDUCE == 1
#define NEUTRAL to_wide(0)
#define is_fault(x) (!is_finite(x))

#if NEAP_HAS_F64
precise wide combine(wide a, wide b) { return a + b; }
#else
// The rounding error of the leading parts joins the trailing parts (Knuth's two-sum).
wide combine(wide a, wide b) {
  precise float sum = a.x + b.x;
  precise float taken = sum - a.x;
  precise float error = ((a.x - (sum - taken)) + (b.x - taken)) + (a.y + b.y);
  precise float high = sum + error;
  precise float low = error - (high - sum);
  return vec2(high, low);
}
#endif

#else
#define NEUTRAL to_wide(NEAP_REDUCE == 2 ? REAL_INF : -REAL_INF)
#define is_fault(x) isnan(x)

wide combine(wide a, wide b) { return (NEAP_REDUCE == 2 ? a.x < b.x : a.x > b.x) ? a : b; }
#endif

// Each row of a group gives one result.
int64_t row_number(ivec3 item) {
  return (int64_t(item.z) * call.items[1] + item.y) * ((call.items[0] + width() - 1) >> call.group_shift) + group().x;
}

shared wide held[NEAP_HELD][128];
#define hold(slot, x) held[slot][gl_LocalInvocationIndex] = (x)

// The first sixteen invocations of a row are its lanes. Each takes every sixteenth value in turn.
wide add_held(int slot, wide lane) {
  for (int n = 0; column() < 16 && n < width(); n += 16) lane = combine(lane, held[slot][gl_LocalInvocationIndex + n]);
  return lane;
}

wide combine_four(wide a, wide b, wide c, wide d) { return combine(combine(a, b), combine(c, d)); }
#define FOUR(at, n) combine_four(at(n), at(n + 1), at(n + 2), at(n + 3))
#define SIXTEEN(at) combine_four(FOUR(at, 0), FOUR(at, 4), FOUR(at, 8), FOUR(at, 12))

// The binary tree of a row's lanes.
#define LANE(n) held[slot][gl_LocalInvocationIndex - column() + n]
wide held_tree(int slot) { return SIXTEEN(LANE); }
