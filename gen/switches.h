// A switch compares a parameter with a constant, and chooses between costly branches. It is the same in every cell, so
// each setting of a kernel's switches can have a kernel of its own, which holds only the branches that it takes.
#ifndef NEAP_GEN_SWITCHES_H
#define NEAP_GEN_SWITCHES_H

#include "gen/kernel.h"

// Fills in a measured kernel's `switches`. False when memory runs out.
bool gen_find_switches(GenKernel *kernel);

// The slot of the parameter that a switch tests, and whether it is on at a value of that.
int gen_switch_param(const GenKernel *kernel, int n);
bool gen_switch_is_on(const GenKernel *kernel, int n, double value);

// A measured kernel with the same arguments and results, in which switch n is bit n. NULL when memory runs out.
GenKernel *gen_switched(const GenKernel *kernel, unsigned setting);

#endif
