// hypre's PFMG on the Dirichlet problem of poisson.lua, with rows shared among MPI ranks.
// The argument is the cells along a side.
#include <HYPRE_struct_ls.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ENTRIES = 5, ROUNDS = 3 };

typedef struct {
  int n, low[2], high[2], cells;
  HYPRE_StructMatrix matrix;
  HYPRE_StructVector b, x;
} Problem;

static double source(double x, double y) {
  return exp(-150 * (pow(x - 0.8, 2) + pow(y - 0.65, 2))) - exp(-150 * (pow(x - 0.2, 2) + pow(y - 0.35, 2)));
}

// -lap x = -b, with the wall half a cell beyond the last centre.
static void assemble(Problem *p, double *values) {
  int offsets[ENTRIES][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}}, entries[ENTRIES] = {0, 1, 2, 3, 4};
  HYPRE_StructGrid grid;
  HYPRE_StructGridCreate(MPI_COMM_WORLD, 2, &grid);
  HYPRE_StructGridSetExtents(grid, p->low, p->high);
  HYPRE_StructGridAssemble(grid);
  HYPRE_StructStencil stencil;
  HYPRE_StructStencilCreate(2, ENTRIES, &stencil);
  for (int e = 0; e < ENTRIES; e++) HYPRE_StructStencilSetElement(stencil, e, offsets[e]);
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &p->matrix);
  HYPRE_StructMatrixSetSymmetric(p->matrix, 1);
  HYPRE_StructMatrixInitialize(p->matrix);
  double *row = values;
  for (int cell = 0; cell < p->cells; cell++, row += ENTRIES) {
    row[0] = 0;
    for (int e = 1; e < ENTRIES; e++) {
      int i = cell % p->n + offsets[e][0], j = p->low[1] + cell / p->n + offsets[e][1];
      int is_wall = i < 0 || j < 0 || i == p->n || j == p->n;
      row[e] = is_wall - 1;
      row[0] += 1 + is_wall;
    }
  }
  HYPRE_StructMatrixSetBoxValues(p->matrix, p->low, p->high, ENTRIES, entries, values);
  HYPRE_StructMatrixAssemble(p->matrix);

  for (int cell = 0; cell < p->cells; cell++) {
    int i = cell % p->n, j = p->low[1] + cell / p->n;
    values[cell] = -source((i + 0.5) / p->n, (j + 0.5) / p->n) / p->n / p->n;
  }
  HYPRE_StructVector *vectors[2] = {&p->b, &p->x};
  for (int v = 0; v < 2; v++) {
    HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, vectors[v]);
    HYPRE_StructVectorInitialize(*vectors[v]);
    HYPRE_StructVectorSetBoxValues(*vectors[v], p->low, p->high, values);
    HYPRE_StructVectorAssemble(*vectors[v]);
  }
}

// The time of the last of several solves, without the set-up. Other smoothers, more sweeps, Galerkin operators and
// conjugate gradients round the cycle are all slower on this problem.
static double solve(const Problem *p) {
  HYPRE_StructSolver cycle;
  HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &cycle);
  HYPRE_StructPFMGSetTol(cycle, 1e-8);
  HYPRE_StructPFMGSetZeroGuess(cycle);
  HYPRE_StructPFMGSetRelaxType(cycle, 3); // Red-black, in the same order up and down.
  HYPRE_StructPFMGSetRAPType(cycle, 1);   // Five-point coarse operators.
  HYPRE_StructPFMGSetup(cycle, p->matrix, p->b, p->x);
  double seconds = 0;
  for (int round = 0; round < ROUNDS; round++) {
    HYPRE_StructVectorSetConstantValues(p->x, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    seconds = -MPI_Wtime();
    HYPRE_StructPFMGSolve(cycle, p->matrix, p->b, p->x);
    seconds += MPI_Wtime();
  }
  return seconds;
}

int main(int count, char **arguments) {
  if (count != 2) return 2;
  int rank, ranks, n = (int)strtol(arguments[1], NULL, 10);
  MPI_Init(&count, &arguments);
  HYPRE_Init();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Problem p = {.n = n, .low = {0, n * rank / ranks}, .high = {n - 1, n * (rank + 1) / ranks - 1}};
  p.cells = n * (p.high[1] - p.low[1] + 1);
  double *values = calloc((size_t)p.cells * ENTRIES, sizeof *values), own = 0, squares = 0;
  if (!values) return 1;
  assemble(&p, values);
  double seconds = solve(&p);
  HYPRE_StructVectorGetBoxValues(p.x, p.low, p.high, values);
  for (int cell = 0; cell < p.cells; cell++) own += values[cell] * values[cell];
  MPI_Reduce(&own, &squares, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("seconds %.9g result %.17g\n", seconds, squares);
  free(values);
  return MPI_Finalize();
}
