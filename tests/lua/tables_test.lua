-- Tables as people and programs save them. Each gives the right columns, or says why it cannot.
local native = require "neap.native"
local neap = require "neap"
local t = require "harness"

local NAN = 0 / 0

local function read(text)
  local folder = native.temporary_folder()
  local _ <close> = setmetatable({}, { __close = function() native.remove_tree(folder) end })
  native.write_file(folder .. "/t.dat", text)
  return neap.table(folder .. "/t.dat")
end

local function holds(text, expected)
  local columns, count = read(text), 0
  for name, column in pairs(expected) do
    t.equal(columns[name], column, ("%s of\n%s\n"):format(name, text))
    count = count + 1
  end
  for _ in pairs(columns) do
    count = count - 1
  end
  t.equal(count, 0, "the number of other columns")
end

local ROWS, COLUMNS = "0 0.25 4\n1.5 -2 8\n", { x = { 0, 1.5 }, u = { 0.25, -2 }, p = { 4, 8 } }

for name, header in pairs {
  label = "# columns: x u p",
  ["label with no blank"] = "%Columns=x u p",
  ["other label"] = "# The first profile: x u p",
  commas = "# x, u, p",
  bars = "# x | u | p",
  tabs = "#\tx\t\tu\tp",
  units = "# x [m] u [m s^-1] p (N, per m^2)",
  ["row of units"] = "x u p\n[m] [m/s] [Pa]",
  ["labelled units"] = "# x u p\n# units: m m/s Pa",
  numbered = "# 1:x 2:u 3:p",
  ["numbered in brackets"] = "# [1] x (m) [2] u [3] p",
  ["a line each"] = "# Column 1: x (m)\n# Column 2: u (m/s)\n# Column 3: p",
  ["titles and notes"] = "# u against x\n# x u p\n# t = 5\n# p at x\n# 0.1 0.2 0.3",
  ["a title with numbers"] = "Table 2 of the report of 1998\nx u p",
  ["Latin-1"] = "x[\xb5m] u p",
  Tecplot = 'TITLE = "a b c"\nVARIABLES = "x" "u" "p"\nZONE T="F=BLOCK", I=2, F=POINT',
  ["Tecplot with commas"] = "variables = x, u, p\nzone i=2",
  ["Tecplot on many lines"] = 'VARIABLES = "x"\n"u"\n"p"\nZONE\n I=2, J=1\n DT=(SINGLE SINGLE SINGLE)',
  Fluent = '"report"\n"x" "u etc.."\n("x" "u" "p")',
} do
  t.test("a header: " .. name, function()
    for _, separator in ipairs { " ", "   ", "\t", ",", ";" } do
      holds(header .. "\n" .. ROWS:gsub(" ", separator), COLUMNS)
    end
  end)
end

t.test("names with blanks", function()
  for _, header in ipairs { "# x  mean u  p", 'x "mean u" p', "# x, mean u, p", "x\tmean u\tp", "#1:x 2:mean u 3:p" } do
    holds(header .. "\n" .. ROWS, { x = COLUMNS.x, ["mean u"] = COLUMNS.u, p = COLUMNS.p })
  end
end)

t.test("a title that starts with a column's name is no header", function()
  holds("Time history\nstep drag\n1 2\n", { step = { 1 }, drag = { 2 } })
  holds("# x profile\nstep,drag\n1,2\n", { step = { 1 }, drag = { 2 } })
  holds("time drag\ns N\n1 2\n", { time = { 1 }, drag = { 2 } })
end)

t.test("the tables of gnuplot, Fluent and OpenFOAM", function()
  holds('# Curve 0 of 1, 2 points\n# Curve title: "f(x)"\n# x y type\n 0  1  i\n 2  3  o\n\n', {
    x = { 0, 2 },
    y = { 1, 3 },
    type = { "i", "o" },
  })
  holds('(title "Speed")\n(labels "Position" "X Velocity")\n\n((xy/key/label "inlet")\n0\t1\n2\t3\n)\n', {
    position = { 0, 2 },
    ["x velocity"] = { 1, 3 },
  })
  holds("# Forces\n# CofR : (0 0 0)\n# Time \t(total_x total_y total_z)\n0.5 \t(1e-3 -2 3)\n", {
    time = { 0.5 },
    total_x = { 1e-3 },
    total_y = { -2 },
    total_z = { 3 },
  })
  holds("# Probe 0 (0 0 0)\n# Probe 1 (1 0 0)\n#   Time   0   1\n  0.5   7   9\n", {
    time = { 0.5 },
    ["0"] = { 7 },
    ["1"] = { 9 },
  })
end)

t.test("gaps keep their columns", function()
  local expected = { x = { 0, 1, NAN, 3 }, u = { 0.25, NAN, 6, 7 }, p = { 4, 5, 10, NAN } }
  for _, text in ipairs {
    "x    u      p\n0    0.25   4\n1           5\n     6      10\n3    7\n",
    "#  x     u    p\n   0  0.25    4\n   1          5\n         6   10\n   3     7\n",
    "x\tu\tp\n0\t0.25\t4\n1\t\t5\n\t6\t10\n3\t7\n",
    "x,u,p\n0,0.25,4\n1,,5\n,6,10\n3,7\n",
    "x u p\n0 0.25 4\n1 - 5\nNaN 6 10\n3 7 -nan\n",
  } do
    holds(text, expected)
  end
  holds("x    u    p\n0    1\n2         3\n", { x = { 0, 2 }, u = { 1, NAN }, p = { NAN, 3 } })
  holds("site  x   u\n      2   3\nÅäöü      1\nb     4   5\nc     6   7\n", {
    site = { "", "Åäöü", "b", "c" },
    x = { 2, NAN, 4, 6 },
    u = { 3, 1, 5, 7 },
  })
end)

t.test("tabs that only line up the columns", function()
  holds("x\t\tu\tp\n0\t\t0.25\t4\n1.50000000\t-2\t8\n", COLUMNS)
  holds("x\t\tu\tp\n0\t0.25\t\t4\n1.5\t-2\t\t8\n", COLUMNS)
  holds("\tx\tu\n0\t1\t\n1\t\t2\n", { x = { 1, NAN }, u = { NAN, 2 } })
end)

t.test("a spreadsheet's cells that wrap", function()
  holds('"site\nname","u\n(m/s)",x\n"old\n\nnorth\npier",1,2\n"b, ""c""",3,4\n', {
    ["site name"] = { "old north pier", 'b, "c"' },
    u = { 1, 3 },
    x = { 2, 4 },
  })
end)

t.test(
  "a first row with a date and no value is no title",
  function() holds("day,q\n2024-01-01,\n2024-01-02,1\n", { day = { "2024-01-01", "2024-01-02" }, q = { NAN, 1 } }) end
)

t.test("a comment may repeat the header", function() holds("# x u p\n0 0.25 4\n\n# x u p\n1.5 -2 8\n", COLUMNS) end)

t.test("random gaps in columns of fixed width", function()
  for seed in t.seeds(100) do
    math.randomseed(seed)
    local format = ({ "%9s", "%-9s" })[math.random(2)]
    local lines, expected = { format:rep(3):format("x", "u", "p") }, { x = {}, u = {}, p = {} }
    for row = 1, 6 do
      local gap, cells = math.random(row == 6 and 4 or 1, 5), {}
      for n, name in ipairs { "x", "u", "p" } do
        expected[name][row] = n == gap and NAN or math.random(-999, 999) / 10 ^ math.random(0, 2)
        cells[n] = n == gap and "" or ("%g"):format(expected[name][row])
      end
      lines[row + 1] = format:rep(3):format(table.unpack(cells))
    end
    holds(table.concat(lines, "\n"), expected)
  end
end)

for text, cause in pairs {
  ["x u p\n0 1 2\n3 4\n"] = "t.dat:3: the row has 2 of 3 cells, and does not show which are missing",
  ["x   u   p\n0   1   2\n3     4\n"] = "t.dat:3: the row has 2 of 3 cells",
  ["x  u  p\n0  1  2\n3.125  4\n"] = "t.dat:3: the row has 2 of 3 cells",
  ["# x mean u p\n" .. ROWS] = "t.dat:2: the row has 3 cells, but the header on line 1 has 4; put a name with blanks",
  ["# first channel run\n# x mean u p\n" .. ROWS] = "the header on line 2 has 4",
  ["# columns: x u\n" .. ROWS] = "the header on line 1 has 2; name each column",
  ["# x u (measured)\n" .. ROWS] = "the header on line 1 has 2",
  ["# Re=100, x, u\n0,1\n"] = "the header on line 1 has 3",
  ["x,u (mean, m/s),p\n0,1,2\n"] = "the header on line 1 has 4",
  ["x,u\n0,5,1,5\n"] = "decimal commas need another separator",
  ["x u p\n0 (1) 2\n3 4 5\n6 7 8\n"] = "t.dat:2: '(1)' in column 2 is not a number",
  ["x,u\nO.5,1\n1,2\n2,3\n"] = "t.dat:2: 'O.5' in column 1 is not a number",
  ["# Time forces(pressure viscous)\n1 ((1 2 3) (4 5 6))\n"] = "the row has 7 cells",
  ["# x u p\n0 1 2\n\n# x p u\n3 4 5\n"] = "t.dat:4: this header names other columns",
  ["x u\n0 1\n2 3\nx p\n4 5\n"] = "t.dat:4: 'x' in column 1 is not a number; a file can hold only one table",
  ["VARIABLES = x u\nZONE I=1\n0 1\nZONE I=1\n2 3\n"] = "t.dat:4: this is a second zone",
  ["VARIABLES = x u\nZONE I=2\nDATAPACKING=BLOCK\n0 1\n2 3\n"] = "t.dat:3: this is a zone packed in blocks",
  ["VARIABLES = x y u\nZONE N=3, E=1, F=FEPOINT\n0 0 1\n0 1 1\n1 0 1\n1 2 3\n"] = "a finite-element zone",
  [ROWS] = "t.dat:1: the numbers need a header",
} do
  t.test("refused: " .. cause, function() t.fails(2, function() read(text) end, cause, "tables_test.lua:12") end)
end
