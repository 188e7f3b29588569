// A loop with many values alive at once. On x86, GCC orders instructions to save registers only if it is asked to.
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure", "no-tree-ter")
// Before GCC 12, such lines dropped the command line's options.
#pragma GCC optimize("fp-contract=off", "no-math-errno", "no-trapping-math")
#endif
