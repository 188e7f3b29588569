// The module `neap.native`: the runtime as Lua sees it. Only lua/ uses it.
#ifndef NEAP_BINDING_BINDING_H
#define NEAP_BINDING_BINDING_H

#include "gen/embedded.h"
#include "src/ranks/cluster.h"
#include "src/schedule/runtime.h"

#include <gd.h>
#include <lauxlib.h>
#include <lua.h>

#define CANVAS_CLASS "neap.native.canvas"
#define KERNEL_CLASS "neap.native.kernel"
#define LOCK_CLASS "neap.native.lock"
#define MESH_CLASS "neap.native.mesh"
#define PAUSE_CLASS "neap.native.pause"
#define RUNTIME_CLASS "neap.native.runtime"
#define WINDOW_CLASS "neap.native.window"

extern const EmbeddedFile neap_files[];

int open_native(lua_State *lua);
// Opens Lua's libraries and this module, and pushes the chunk of lua/neap/main.lua.
void push_main(lua_State *lua);

// What each file gives the module, and its kinds of userdata. Only the library has `array_functions`.
extern const luaL_Reg array_functions[], ascii_grid_functions[], backend_functions[], canvas_functions[],
    checkpoint_functions[], crs_functions[], framing_functions[], geometry_functions[], interpolation_functions[],
    json_functions[], kernel_functions[], list_functions[], netcdf_functions[], rank_functions[], raster_functions[],
    runtime_functions[], system_functions[], tracing_functions[], tracked_functions[], value_functions[],
    window_functions[];
extern const luaL_Reg canvas_methods[], kernel_methods[], lock_methods[], mesh_methods[], pause_methods[],
    runtime_methods[], window_methods[], adjoint_kernel_methods[], adjoint_runtime_methods[];

// Raises the error through neap.errors, which adds the user's line. Does not return.
int raise_error(lua_State *lua, const Error *error);
// Refuses, unless the problem is NULL.
void raise_if(lua_State *lua, const char *problem);

// Pushes userdata that holds one pointer, NULL at first.
void **push_box(lua_State *lua, const char *class_name);
// Pushes zeroed memory that Lua frees, so that an error cannot leak it.
void *push_scratch(lua_State *lua, size_t bytes);
// The same for large blocks, which are freed when the C function ends and do not wait for the collector. The slot must
// stay where it is on the stack.
void *push_temporary(lua_State *lua, size_t bytes);
// Temporary room for the values of one block of the range.
double *push_block(lua_State *lua, Box range);
// The pointer in such userdata. Raises if it has been closed.
void *check_box(lua_State *lua, int index, const char *class_name);

// From the arguments of native.runtime. Raises if it cannot.
Backend *open_backend(lua_State *lua);
// A tape can stand for the runtime that it has as `native`.
Runtime *check_runtime(lua_State *lua, int index);
// A grid, component, parameter, program or binding. It is valid while its runtime is open.
void *check_handle(lua_State *lua, int index);
// Runs the queue of the runtime that is the first argument, and gives a component's slab. A tape is told of a write.
Slab open_slab(lua_State *lua, Component *component, bool to_write);
gdImagePtr check_canvas(lua_State *lua, int index);
GenType check_type(lua_State *lua, int index);
// The first argument.
GenKernel *check_kernel(lua_State *lua);
GenValue check_value(lua_State *lua, int index, const GenKernel *kernel);
// Takes over a kernel. Raises if it is NULL.
void push_kernel(lua_State *lua, GenKernel *kernel);
// Passes on the ownership of a finished kernel. Its userdata stays valid until the new owner frees it.
GenKernel *take_kernel(lua_State *lua, int index);

// Whether a frame, with its function on top of the stack, is the call that began a trace. Pops the function.
bool pop_is_trace(lua_State *lua);
// Takes the tracing hook off until the running C function ends, unless it is about to call, at the bottom of its stack,
// with a table that is watched. Gives the number of values that it has put under those.
int pause_trace(lua_State *lua);
// The hook for tracked numbers, which the tracing hook includes.
void show_tracked_values(lua_State *lua, lua_Debug *frame);
// Leaves only that hook, if numbers are being tracked, and otherwise none.
void rest_hook(lua_State *lua);
// Whether a value is a function that native.framed made.
bool is_framed(lua_State *lua, int index);

// Reads up to three integers from the list at `index`; the rest are `absent`.
void read_triple(lua_State *lua, int index, int absent, int triple[3]);
void read_list(lua_State *lua, int index, double *numbers, int count);
void push_list(lua_State *lua, const double *numbers, int64_t count);
// Fields of the table at `index`. A string lives as long as the table.
const char *string_field(lua_State *lua, int index, const char *key);
const char *optional_string(lua_State *lua, int index, const char *key);
bool boolean_field(lua_State *lua, int index, const char *key);
double number_field(lua_State *lua, int index, const char *key);
void *handle_field(lua_State *lua, int index, const char *key);
void list_field(lua_State *lua, int index, const char *key, double *numbers, int count);
void triple_field(lua_State *lua, int index, const char *key, int absent, int triple[3]);
// Set a field of the table on top of the stack.
void set_string(lua_State *lua, const char *key, const char *value);
void set_number(lua_State *lua, const char *key, double value);
void set_integer(lua_State *lua, const char *key, lua_Integer value);
void set_boolean(lua_State *lua, const char *key, bool value);
void set_triple(lua_State *lua, const char *key, const int triple[3]);

#endif
