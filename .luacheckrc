std = "lua54"
max_line_length = 120
files["tests/lua/diagnostics_test.lua"] = { max_line_length = 160 }
files["lua/types"] = { unused_args = false }
