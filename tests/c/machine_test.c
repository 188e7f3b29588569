// Sharing a machine: control groups, on mock trees, and the team of threads.
#include "tests/c/test.h"

#include "src/base/cgroup.h"
#include "src/base/disk.h"
#include "src/base/machine.h"
#include "src/cpu/team.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GROUPS "proc/self/cgroup"
#define MOUNTS "proc/self/mountinfo"
#define DISK_MOUNT "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:9 master:2 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNT(group, folder, controllers) "31 22 0:27 " group " " folder " rw - cgroup cgroup rw," controllers "\n"

// Takes each file's path and then its text.
#define MOCK(...) make_tree((const char *[]){__VA_ARGS__, NULL})
#define EXPECT_LIMITS(cores, memory, ...) expect_limits(cores, memory, MOCK(__VA_ARGS__))

static Path make_tree(const char **files) {
  Path root;
  Error error;
  assert_true(disk_temporary_folder(&root, &error));
  for (; files[0]; files += 2) {
    Path path = path_format("%s/%s", root.text, files[0]), folder = path;
    *strrchr(folder.text, '/') = '\0';
    assert_true(disk_make_folders(folder.text, &error));
    assert_true(disk_write(path.text, files[1], strlen(files[1]), false, &error));
  }
  return root;
}

static void expect_limits(double cores, double memory, Path root) {
  double found_cores = cgroup_cores(root.text), found_memory = cgroup_memory(root.text);
  disk_remove_tree(root.text);
  if (found_cores != cores || found_memory != memory)
    fail_msg("%g cores and %g bytes, not %g and %g", found_cores, found_memory, cores, memory);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a file of several lines is several literals.
// clang-format off
TEST(version_2_takes_the_least_limit_of_a_group_and_those_above_it) {
  EXPECT_LIMITS(2.5, 3000,
    GROUPS, "0::/jobs/job:7/step\n",
    MOUNTS, DISK_MOUNT V2_MOUNT,
    "sys/fs/cgroup/jobs/cpu.max", "125000 50000\n",
    "sys/fs/cgroup/jobs/memory.max", "9000\n",
    "sys/fs/cgroup/jobs/job:7/cpu.max", "max 100000\n",
    "sys/fs/cgroup/jobs/job:7/memory.max", "3000\n",
    "sys/fs/cgroup/jobs/job:7/step/cpu.max", "400000 100000\n",
    "sys/fs/cgroup/jobs/job:7/step/memory.max", "max\n",
    "sys/fs/cgroup/jobs/other/cpu.max", "1000 100000\n");
}

TEST(version_2_in_a_container_has_its_limits_at_the_top) {
  EXPECT_LIMITS(0.25, 5e9,
    GROUPS, "0::/\n",
    MOUNTS, V2_MOUNT,
    "sys/fs/cgroup/cpu.max", "25000 100000\n",
    "sys/fs/cgroup/memory.max", "5000000000\n");
}

TEST(version_1_has_a_group_for_each_controller) {
  EXPECT_LIMITS(1.5, 4096,
    GROUPS, "5:cpuset:/pinned\n4:memory:/slurm/job/step\n3:cpuacct,cpu:/batch/task\n1:name=systemd:/\n0::/\n",
    MOUNTS, V1_MOUNT("/", "/cg/cpuset", "cpuset") V1_MOUNT("/", "/cg/cpu,cpuacct", "cpu,cpuacct")
            V1_MOUNT("/", "/cg/memory", "memory") V2_MOUNT,
    "cg/cpuset/batch/cpu.cfs_quota_us", "1000\n",
    "cg/cpuset/batch/cpu.cfs_period_us", "100000\n",
    "cg/cpu,cpuacct/batch/cpu.cfs_quota_us", "150000\n",
    "cg/cpu,cpuacct/batch/cpu.cfs_period_us", "100000\n",
    "cg/cpu,cpuacct/batch/task/cpu.cfs_quota_us", "-1\n",
    "cg/cpu,cpuacct/batch/task/cpu.cfs_period_us", "100000\n",
    "cg/memory/slurm/job/memory.limit_in_bytes", "4096\n",
    "cg/memory/slurm/job/step/memory.limit_in_bytes", "9223372036854771712\n");
}

TEST(version_1_in_a_container_sees_only_part_of_the_tree) {
  EXPECT_LIMITS(3, 8192,
    GROUPS, "4:memory:/pods/a\\x2db\n3:cpu:/pods/a\\x2db/inner\n",
    MOUNTS, V1_MOUNT("/pods/a", "/other", "cpu") V1_MOUNT("/pods/a\\134x2db", "/my\\040groups/cpu", "cpu")
            V1_MOUNT("/pods/a\\134x2db", "/my\\040groups/memory", "memory"),
    "other/cpu.cfs_quota_us", "1000\n",
    "other/cpu.cfs_period_us", "100000\n",
    "my groups/cpu/inner/cpu.cfs_quota_us", "300000\n",
    "my groups/cpu/inner/cpu.cfs_period_us", "100000\n",
    "my groups/memory/memory.limit_in_bytes", "9223372036854771712\n",
    "my groups/memory/memory.stat", "cache 12\nhierarchical_memory_limit 8192\nhierarchical_memsw_limit 1\n");
}

TEST(missing_and_broken_files_set_no_limit) {
  EXPECT_LIMITS(INFINITY, INFINITY, "empty", "");
  EXPECT_LIMITS(INFINITY, INFINITY, GROUPS, "0::/a\n");
  EXPECT_LIMITS(INFINITY, INFINITY,
    GROUPS, "\nnonsense\n7:cpu\n0::/a\n",
    MOUNTS, "\n - \n1 2 - cgroup2\n - cgroup\n" V2_MOUNT,
    "sys/fs/cgroup/cpu.max", "50000\n",
    "sys/fs/cgroup/a/cpu.max", "50000 0\n",
    "sys/fs/cgroup/a/memory.max", "");
}
// clang-format on
// NOLINTEND(bugprone-suspicious-missing-comma)

static int threads_under(const char *quota, int ranks) {
  Path root = MOCK(GROUPS, "0::/\n", MOUNTS, V2_MOUNT, "sys/fs/cgroup/cpu.max", quota);
  int threads = machine_threads(root.text, ranks);
  disk_remove_tree(root.text);
  return threads;
}

TEST(the_default_threads_follow_the_quota_the_affinity_and_the_environment) {
  cpu_set_t all, one;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  int cores = CPU_COUNT(&all);
  unsetenv("OMP_NUM_THREADS");
  assert_int_equal(threads_under("max 100000", 1), cores);
  assert_int_equal(threads_under("10000 100000", 1), 1);
  assert_int_equal(threads_under("100000 100000", 1), 1);
  assert_int_equal(threads_under("150000 100000", 1), cores < 2 ? 1 : 2);
  assert_int_equal(threads_under("200000 100000", 2), 1);
  assert_int_equal(threads_under("200000 100000", 3), 1);
  setenv("OMP_NUM_THREADS", "7,2", 1);
  assert_int_equal(threads_under("10000 100000", 1), 7);
  setenv("OMP_NUM_THREADS", "many", 1);
  assert_int_equal(threads_under("max 100000", 1), cores);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(threads_under("max 100000", 1), 1);
  sched_setaffinity(0, sizeof all, &all);
}

enum { THREADS = 5 };

typedef struct {
  int parts, counts[THREADS];
} Tally;

static void count_part(void *context, int part) { ((Tally *)context)->counts[part]++; }

static bool runs_each_part_once(Team *team, int jobs) {
  for (int job = 0; job < jobs; job++) {
    Tally tally = {.parts = 1 + job % THREADS};
    team_run(team, tally.parts, count_part, &tally);
    for (int part = 0; part < THREADS; part++)
      if (tally.counts[part] != (part < tally.parts)) return false;
  }
  return true;
}

TEST(a_team_runs_each_part_once_before_it_returns) {
  for (int may_spin = 0; may_spin <= 1; may_spin++) {
    Team *team = team_open(THREADS, may_spin);
    assert_true(runs_each_part_once(team, 20000));
    team_close(team);
  }
}

static void meet(void *barrier, int part) {
  (void)part;
  pthread_barrier_wait(barrier);
}

// The caller stays in its own part until all have begun, so it can take none back.
TEST(a_team_wakes_all_its_threads) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, THREADS);
  Team *team = team_open(THREADS, true);
  alarm(60);
  for (int job = 0; job < 5; job++) {
    team_run(team, THREADS, meet, &barrier);
    usleep(3000);
  }
  alarm(0);
  team_close(team);
  pthread_barrier_destroy(&barrier);
}

// A forked process has none of the team's threads, which stand here for threads that get no core.
TEST(a_team_does_not_wait_for_a_thread_that_has_not_begun) {
  Team *team = team_open(THREADS, false);
  assert_true(runs_each_part_once(team, THREADS));
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(!runs_each_part_once(team, 100));
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  team_close(team);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(version_2_takes_the_least_limit_of_a_group_and_those_above_it),
      cmocka_unit_test(version_2_in_a_container_has_its_limits_at_the_top),
      cmocka_unit_test(version_1_has_a_group_for_each_controller),
      cmocka_unit_test(version_1_in_a_container_sees_only_part_of_the_tree),
      cmocka_unit_test(missing_and_broken_files_set_no_limit),
      cmocka_unit_test(the_default_threads_follow_the_quota_the_affinity_and_the_environment),
      cmocka_unit_test(a_team_runs_each_part_once_before_it_returns),
      cmocka_unit_test(a_team_wakes_all_its_threads),
      cmocka_unit_test(a_team_does_not_wait_for_a_thread_that_has_not_begun),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
