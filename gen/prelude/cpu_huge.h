// A very long loop body. These keep GCC's time about linear in its length, and change no result. Each optimisation
// that is turned off would keep thousands of values alive at once, or compare every pair of them.
#ifndef __clang__
#pragma GCC optimize("no-ivopts", "no-tree-ter", "no-tree-loop-im", "no-move-loop-invariants")
#pragma GCC optimize("no-tree-pre", "no-code-hoisting", "no-gcse", "ira-algorithm=priority")
// Before GCC 12, such lines dropped the command line's options.
#pragma GCC optimize("fp-contract=off", "no-math-errno", "no-trapping-math")
#endif
#define END_PIECE __asm__ volatile("" ::: "memory")
