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

int64_t item_number(ivec3 item) { return (int64_t(item.z) * call.items[1] + item.y) * call.items[0] + item.x; }
