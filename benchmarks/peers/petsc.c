// PETSc's side of the solves on a CPU. It runs under mpirun, with a rank for each core.
//
//   petsc SYSTEM [PETSc's options]
//
// SYSTEM holds the counts of rows and entries, the offsets, the columns, the values and b. It
// prints the seconds to set up and solve, the iterations and the true relative residual.
#include <petscksp.h>

static void* take(FILE* file, size_t count, size_t size) {
  void* memory = malloc(count * size);
  if (memory == NULL || fread(memory, size, count, file) != count) MPI_Abort(MPI_COMM_WORLD, 1);
  return memory;
}

static PetscErrorCode load(const char* path, Mat* a, Vec* b) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  const int* counts = take(file, 2, sizeof(int));
  PetscInt rows = counts[0];
  int* offsets = take(file, rows + 1, sizeof(int));
  const int* columns = take(file, counts[1], sizeof(int));
  const double* values = take(file, counts[1], sizeof(double));
  const double* rhs = take(file, rows, sizeof(double));
  fclose(file);

  PetscInt mine = PETSC_DECIDE;
  PetscInt first = 0;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &mine, &rows));
  MPI_Scan(&mine, &first, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD);
  first -= mine;
  const int start = offsets[first];
  for (PetscInt row = first; row <= first + mine; ++row) offsets[row] -= start;
  PetscCall(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, mine, mine, rows, rows, offsets + first,
                                      columns + start, values + start, a));
  return VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, mine, rows, rhs + first, b);
}

static PetscErrorCode solve(Mat a, Vec b, Vec x, PetscInt most_iterations, PetscInt* iterations) {
  KSP ksp;
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetTolerances(ksp, PETSC_DEFAULT, 0, PETSC_DEFAULT, most_iterations));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, iterations));
  return KSPDestroy(&ksp);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  Mat a;
  Vec b, x, r;
  PetscCall(load(argv[1], &a, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecDuplicate(b, &r));

  PetscInt iterations = 0;
  PetscCall(solve(a, b, x, 3, &iterations)); // To warm up.
  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = MPI_Wtime();
  PetscCall(solve(a, b, x, 100000, &iterations));
  const double seconds = MPI_Wtime() - start;

  PetscReal left, whole;
  PetscCall(MatResidual(a, b, x, r));
  PetscCall(VecNorm(r, NORM_2, &left));
  PetscCall(VecNorm(b, NORM_2, &whole));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "%.9f %d %.6e\n", seconds, (int)iterations, left / whole));
  return PetscFinalize();
}
