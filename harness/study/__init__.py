"""Supplementation studies: choose the data to add, train with it and with random data, and measure the difference."""

from harness.study.commands import report_study, run_study
from harness.study.planning import plan_study

__all__ = ["plan_study", "report_study", "run_study"]
