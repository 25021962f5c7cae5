"""The table of commands. To add one, write its function in commands.py and give it a line here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from navmind.cli import commands


class Command(NamedTuple):
    config: str
    """Its `Config` class, as MODULE:CLASS within navmind. It is imported only if the command is chosen."""
    run: Callable[[Any], None]
    positional: str | None = None
    """The setting that is given with no flag."""

    @property
    def summary(self) -> str:
        return self.run.__doc__ or ""


class Group(NamedTuple):
    """A command whose first argument chooses one of its actions."""

    summary: str
    actions: dict[str, Command]


_PROBE_ACTIONS = {
    "generate": Command("benchmarks.config:GenerateProbeConfig", commands.generate_action, "probe"),
    "run": Command("benchmarks.config:RunProbeConfig", commands.run_action),
    "report": Command("benchmarks.config:ReportProbeConfig", commands.report_action),
    "vsibench": Command("benchmarks.spatial_qa.config:VsiBenchConfig", commands.vsibench_action),
    "mindcube": Command("benchmarks.spatial_qa.config:MindCubeConfig", commands.mindcube_action),
}
_OBJECTNAV_ACTIONS = {
    "predict": Command(
        "evaluation.objectnav.config:ObjectNavPredictConfig", commands.objectnav_predict_action
    ),
    "evaluate": Command(
        "evaluation.objectnav.config:ObjectNavEvaluateConfig", commands.objectnav_evaluate_action
    ),
}
COMMANDS: dict[str, Command | Group] = {
    "demo": Command("cli.demo:DemoConfig", commands.demo_command),
    "generate": Command("generation.config:GenerateConfig", commands.generate_command),
    "validate": Command("generation.config:ValidateConfig", commands.validate_command, "data"),
    "map": Command("mapping.config:MapConfig", commands.map_command),
    "export": Command("generation.export.config:ExportConfig", commands.export_command),
    "train": Command("training.config:TrainConfig", commands.train_command),
    "train-perception": Command(
        "training.perception.config:TrainPerceptionConfig", commands.train_perception_command
    ),
    "cogrs": Command("training.config:CogrsConfig", commands.cogrs_command),
    "rl": Command("training.config:RlConfig", commands.rl_command),
    "pipeline": Command("cli.pipeline:PipelineConfig", commands.pipeline_command),
    "merge": Command("training.config:MergeConfig", commands.merge_command),
    "predict": Command("evaluation.predict_config:PredictConfig", commands.predict_command),
    "evaluate": Command("evaluation.config:EvaluateConfig", commands.evaluate_command),
    "compare": Command("evaluation.config:CompareConfig", commands.compare_command, "results"),
    "replay": Command("evaluation.replay.config:ReplayConfig", commands.replay_command),
    "plan": Command("api.plan_config:PlanConfig", commands.plan_command),
    "serve": Command("serving.config:ServeConfig", commands.serve_command),
    "guidance": Command("evaluation.guidance.config:GuidanceConfig", commands.guidance_command),
    "objectnav": Group("Score a planner on habitat-lab's ObjectNav episodes.", _OBJECTNAV_ACTIONS),
    "tree": Command("world2mind.tree.config:TreeConfig", commands.tree_command),
    "ask": Command("world2mind.reasoning.config:AskConfig", commands.ask_command),
    "probe": Group("Test a model's single spatial skills.", _PROBE_ACTIONS),
    "doctor": Command("cli.doctor.config:DoctorConfig", commands.doctor_command),
}
