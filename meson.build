project('neap', 'c', 'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.62',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DNEAP_VERSION="@0@"'.format(meson.project_version()), '-ffp-contract=off',
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat', '-Wformat-security', '-Wvla',
  '-Wundef', language: 'c')

root = include_directories('.')
lua_program = find_program('lua5.4', 'lua')

preludes = []
foreach name : [
  'call.h', 'cpu.h', 'cpu_gather.h', 'cpu_huge.h', 'cpu_in_place.h', 'cpu_lanes.h', 'cpu_limit.h', 'cpu_list.h',
  'cpu_memory.h', 'cpu_narrow.h', 'cpu_reduce.h', 'cpu_scalar.h', 'elementary.h', 'float_bits.h', 'gpu.glsl',
  'gpu_combine.glsl', 'gpu_elementary_f32.glsl', 'gpu_exact.glsl', 'gpu_fill.glsl', 'gpu_fourier.glsl',
  'gpu_limit.glsl', 'gpu_list.glsl', 'gpu_narrow.glsl', 'gpu_reduce.glsl', 'half.h', 'random.h', 'uniform.h',
  ]
  preludes += 'gen/prelude' / name
endforeach

# Everything under these folders is built in. After adding a file, reconfigure; ./dev does.
shipped = run_command('find', 'lua', 'models', 'validation', '-type', 'f', '-not', '-name', '.*', '-not', '-path',
  '*/types/*', check: true).stdout().strip().split('\n')

embedded = {}
foreach symbol, paths : {'gen_preludes': preludes, 'neap_files': shipped}
  embedded += {symbol: custom_target(symbol, output: symbol + '.c', depend_files: paths,
    command: [lua_program, files('src/embed.lua'), '@OUTPUT@', symbol, meson.current_source_dir(), paths])}
endforeach

gen = static_library('gen', embedded['gen_preludes'], files(
  'gen/adjoint.c', 'gen/datum.c', 'gen/deciding.c', 'gen/derivative.c', 'gen/emit_c.c', 'gen/emit_gather.c',
  'gen/emit_glsl.c', 'gen/emit_in_place.c', 'gen/emit_list.c', 'gen/emit_tile.c', 'gen/factors.c', 'gen/fold.c',
  'gen/fuse.c', 'gen/graph.c', 'gen/guard.c', 'gen/kernel.c', 'gen/list.c', 'gen/map.c', 'gen/ops.c',
  'gen/reciprocal.c', 'gen/registers.c', 'gen/sharing.c', 'gen/sharing_choice.c', 'gen/streaming.c', 'gen/switches.c',
  'gen/uniform.c', 'gen/walk.c', 'gen/window.c', 'gen/writer.c',
  ), dependencies: cc.find_library('m'))

# glslang is static, and its pkg-config file leaves out much of what it needs.
glslang = [dependency('glslang'), dependency('SPIRV-Tools')]
foreach name : ['glslang-default-resource-limits', 'SPIRV', 'SPIRV-Tools-opt']
  glslang += cc.find_library(name)
endforeach

volk = static_library('volk', configure_file(output: 'volk_build.c', capture: true, command: ['echo', '#include <volk.c>']),
  c_args: '-w')

# VkFFT spells out glslang's limits in a form that newer versions of glslang refuse.
vkfft_header = custom_target('vkfft_header', output: 'vkfft_mended.h', capture: true, command: ['sed',
  '/default_resource = {/,/} };/c const glslang_resource_t default_resource = *glslang_default_resource();',
  get_option('vkfft_header')])
vkfft = static_library('vkfft', 'src/vulkan/vkfft.cpp', vkfft_header, cpp_args: ['-DVKFFT_BACKEND=0', '-w'],
  override_options: ['optimization=0', 'debug=false', 'b_sanitize=none'])

libraries = [glslang, cc.find_library('m'), dependency('dl'), dependency('threads')]
foreach name : ['fftw3', 'gdlib', 'json-c', 'libxxhash', 'lua5.4', 'netcdf']
  libraries += dependency(name, method: 'pkg-config', include_type: 'system')
endforeach

# Only the headers: the library is loaded when a raster is used.
gdal = dependency('gdal', version: '>= 3.6', method: 'pkg-config', include_type: 'system')
libraries += gdal.partial_dependency(compile_args: true, includes: true)

mpi = dependency('ompi-c', method: 'pkg-config', include_type: 'system', required: get_option('mpi'))

runtime = static_library('runtime', files(
  'src/base/cgroup.c', 'src/base/disk.c', 'src/base/error.c', 'src/base/interrupt.c', 'src/base/machine.c',
  'src/base/process.c',
  'src/cache/cache.c',
  'src/cpu/arithmetic.c', 'src/cpu/compiler.c', 'src/cpu/cpu.c', 'src/cpu/effort.c', 'src/cpu/execute.c',
  'src/cpu/fourier.c', 'src/cpu/hazards.c', 'src/cpu/interpreter.c', 'src/cpu/tape.c', 'src/cpu/team.c',
  'src/cpu/tiles.c', 'src/cpu/tiling.c',
  'src/fields/elements.c', 'src/fields/layout.c', 'src/fields/slab.c', 'src/fields/split.c',
  'src/files/gdal.c', 'src/files/geotiff.c', 'src/files/interpolate.c', 'src/files/netcdf_open.c',
  'src/files/netcdf_read.c', 'src/files/netcdf_write.c', 'src/files/raster.c',
  'src/fourier/stages.c',
  'src/geometry/cavities.c', 'src/geometry/mask.c', 'src/geometry/mesh.c', 'src/geometry/mesh_close.c',
  'src/geometry/mesh_distances.c', 'src/geometry/placement.c', 'src/geometry/scan.c', 'src/geometry/stl.c',
  'src/ranks/cluster.c', 'src/ranks/copies.c', 'src/ranks/exchange.c', 'src/ranks/reduce.c', 'src/ranks/share.c',
  'src/ranks/stage.c', 'src/ranks/transform.c', 'src/ranks/windows.c',
  'src/schedule/batch.c', 'src/schedule/halo.c', 'src/schedule/in_place.c', 'src/schedule/lists.c',
  'src/schedule/queue.c', 'src/schedule/runtime.c', 'src/schedule/scatter.c', 'src/schedule/storage.c',
  'src/twin/twin.c',
  'src/vulkan/device.c', 'src/vulkan/dispatches.c', 'src/vulkan/faults.c', 'src/vulkan/fills.c', 'src/vulkan/fourier.c',
  'src/vulkan/instance.c', 'src/vulkan/jobs.c', 'src/vulkan/pipelines.c', 'src/vulkan/spirv.c',
  'src/vulkan/submission.c', 'src/vulkan/vulkan.c', 'src/vulkan/waves.c',
  ), dependencies: libraries)
core = declare_dependency(link_with: [runtime, gen, vkfft, volk], dependencies: libraries, include_directories: root)

# The program's ranks. The library is always alone, whatever its host does with MPI.
world = static_library('world', mpi.found() ? 'src/ranks/world.c' : 'src/ranks/world_alone.c', dependencies: mpi)
ranks = declare_dependency(link_whole: world, dependencies: mpi)

sanitizer_help = get_option('b_sanitize').contains('address') ? files('tests/c/keep_libraries.c') : []

# Only the headers: the library is loaded when a window opens.
sdl = dependency('sdl2', method: 'pkg-config', include_type: 'system', required: false)

binding = static_library('binding', embedded['neap_files'], files(
  'src/binding/adjoint.c', 'src/binding/arrays.c', 'src/binding/ascii_grid.c', 'src/binding/backends.c',
  'src/binding/binding.c', 'src/binding/canvas.c', 'src/binding/checkpoint.c', 'src/binding/conditions.c',
  'src/binding/crs.c', 'src/binding/framing.c', 'src/binding/geometry.c', 'src/binding/interpolation.c',
  'src/binding/json.c', 'src/binding/kernel.c', 'src/binding/lists.c', 'src/binding/netcdf.c', 'src/binding/ranks.c',
  'src/binding/raster.c', 'src/binding/runtime.c', 'src/binding/system.c', 'src/binding/tracing.c',
  'src/binding/tracked.c', 'src/binding/values.c', 'src/binding/window.c',
  ), c_args: '-DNEAP_HAS_SDL=@0@'.format(sdl.found().to_int()),
  dependencies: [libraries, sdl.partial_dependency(compile_args: true, includes: true)])

executable('neap', 'src/main.c', sanitizer_help, link_with: binding, dependencies: [core, ranks], link_language: 'cpp',
  install: true)

subdir('python/neap')

cmocka = dependency('cmocka', required: false)
if cmocka.found()
  foreach name : ['generator_test', 'machine_test', 'runtime_test', 'waves_test']
    test(name, executable(name, 'tests/c' / name + '.c', dependencies: [core, ranks, cmocka], link_language: 'cpp'))
  endforeach
endif
