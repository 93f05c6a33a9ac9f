"""Scores and error analysis. The `evaluate` metrics are in `evaluate_metrics`, whose import takes seconds."""
