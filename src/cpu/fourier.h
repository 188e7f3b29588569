// Fourier passes with FFTW. Lines go in fixed blocks through one estimated plan, so threads cannot change the bits.
#ifndef NEAP_CPU_FOURIER_H
#define NEAP_CPU_FOURIER_H

#include "src/cpu/team.h"
#include "src/cpu/tiling.h"

typedef struct FourierPlan FourierPlan;
typedef LIST(FourierPlan *) FourierPlans;

// `from` and `to` point at cell (0, 0, 0), and may be the same. False when memory runs out.
bool fourier_run(FourierPlans *plans, const TilingLimits *limits, Team *team, const Pass *pass, const void *from,
                 void *to);
void fourier_free(FourierPlans *plans);

#endif
