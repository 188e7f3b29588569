#ifndef NEAP_GEN_INTEGERS_H
#define NEAP_GEN_INTEGERS_H

static inline int greater(int a, int b) { return a > b ? a : b; }
static inline int lesser(int a, int b) { return a < b ? a : b; }
static inline int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

#endif
