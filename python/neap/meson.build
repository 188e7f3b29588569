# The package, with the library inside it. `ninja python` also puts it together in the build folder, for the tests.
modules = ['__init__.py', '_arrays.py', '_encoding.py', '_errors.py', '_gradient.py', '_misfit.py', '_progress.py',
  '_session.py', '_simulation.py', 'py.typed']

is_installed = get_option('python')
folder = ''
if is_installed
  python = import('python').find_installation(pure: false)
  python.install_sources(modules, subdir: 'neap', pure: false)
  folder = python.get_install_dir(pure: false, subdir: 'neap')
endif

exports = meson.project_source_root() / 'src/library/exports.map'
parts = [shared_library('neap', '../../src/library/session.c', '../../src/ranks/world_alone.c', link_with: binding,
  dependencies: core, link_language: 'cpp', link_args: '-Wl,--version-script=' + exports, link_depends: exports,
  build_by_default: is_installed, install: is_installed, install_dir: folder)]
foreach name : modules
  parts += custom_target(input: name, output: name, command: ['cp', '@INPUT@', '@OUTPUT@'])
endforeach
alias_target('python', parts)
