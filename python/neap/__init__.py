"""Fluid simulation from short Lua scripts. The manual is docs/python.md.

result = neap.run("cavity", re=400)
result.fields, result.series, result.results
"""

from ._arrays import centred
from ._errors import Error, ModelError, Note, RunError
from ._gradient import Gradient, gradient
from ._misfit import misfit
from ._simulation import Result, Simulation, run

__all__ = [
    "Error",
    "Gradient",
    "ModelError",
    "Note",
    "Result",
    "RunError",
    "Simulation",
    "centred",
    "gradient",
    "misfit",
    "run",
]
