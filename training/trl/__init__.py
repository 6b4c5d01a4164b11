"""The TRL adapter."""

from .trainer import TurnGRPOTrainer

__all__ = ["TurnGRPOTrainer"]
