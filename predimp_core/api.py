"""What `predimp_core` offers by name."""

from predimp_core.analysis.adequacy import new_information, sample_size
from predimp_core.analysis.cut_off import action_values, cut_off
from predimp_core.analysis.equation import equation
from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.method_comparison import compare_methods
from predimp_core.analysis.planning.plan import plan
from predimp_core.analysis.prediction import predict_patient
from predimp_core.analysis.robustness import robustness
from predimp_core.analysis.screening import screen
from predimp_core.analysis.selection import selection
from predimp_core.analysis.shape import fitted_shape
from predimp_core.analysis.side_by_side import side_by_side
from predimp_core.analysis.two_stage import two_stage
from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.errors import PredimpError, SeparationError
from predimp_core.simulation.study import simulate
from predimp_core.stopping import Cancelled

__all__ = [
    "Cancelled",
    "PredimpError",
    "Result",
    "SeparationError",
    "Settings",
    "action_values",
    "compare",
    "compare_methods",
    "cut_off",
    "equation",
    "fitted_shape",
    "how_much",
    "new_information",
    "plan",
    "predict_patient",
    "robustness",
    "sample_size",
    "screen",
    "selection",
    "side_by_side",
    "simulate",
    "two_stage",
]
