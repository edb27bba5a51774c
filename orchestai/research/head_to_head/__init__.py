"""A harness that gives agent frameworks the same tools, LLM and limits, and scores them by what they did."""

from orchestai.research.head_to_head.adapter import BaseAdapter, Report, Setup
from orchestai.research.head_to_head.harness import Limits, Trial, run_trial
from orchestai.research.head_to_head.llm import LLM
from orchestai.research.head_to_head.metrics import ServiceCall, Verdict
from orchestai.research.head_to_head.scenario import Scenario

__all__ = [
    "LLM",
    "BaseAdapter",
    "Limits",
    "Report",
    "Scenario",
    "ServiceCall",
    "Setup",
    "Trial",
    "Verdict",
    "run_trial",
]
