"""The table of commands. To add one, write its function under commands/ and give it a line here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from navmind.cli.commands import checking, data, evaluation, places, probes, training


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
    "generate": Command("benchmarks.config:GenerateProbeConfig", probes.generate_action, "probe"),
    "run": Command("benchmarks.config:RunProbeConfig", probes.run_action),
    "report": Command("benchmarks.config:ReportProbeConfig", probes.report_action),
    "vsibench": Command("benchmarks.spatial_qa.config:VsiBenchConfig", probes.vsibench_action),
    "mindcube": Command("benchmarks.spatial_qa.config:MindCubeConfig", probes.mindcube_action),
}
_OBJECTNAV_ACTIONS = {
    "predict": Command(
        "evaluation.objectnav.config:ObjectNavPredictConfig", evaluation.objectnav_predict_action
    ),
    "evaluate": Command(
        "evaluation.objectnav.config:ObjectNavEvaluateConfig", evaluation.objectnav_evaluate_action
    ),
}
COMMANDS: dict[str, Command | Group] = {
    "demo": Command("cli.demo:DemoConfig", checking.demo_command),
    "generate": Command("generation.config:GenerateConfig", data.generate_command),
    "validate": Command("generation.config:ValidateConfig", data.validate_command, "data"),
    "map": Command("mapping.config:MapConfig", data.map_command),
    "export": Command("generation.export.config:ExportConfig", data.export_command),
    "train": Command("training.config:TrainConfig", training.train_command),
    "train-perception": Command(
        "training.perception.config:TrainPerceptionConfig", training.train_perception_command
    ),
    "cogrs": Command("training.config:CogrsConfig", training.cogrs_command),
    "rl": Command("training.config:RlConfig", training.rl_command),
    "pipeline": Command("cli.pipeline:PipelineConfig", training.pipeline_command),
    "merge": Command("training.config:MergeConfig", training.merge_command),
    "predict": Command("evaluation.predict_config:PredictConfig", evaluation.predict_command),
    "evaluate": Command("evaluation.config:EvaluateConfig", evaluation.evaluate_command),
    "compare": Command("evaluation.config:CompareConfig", evaluation.compare_command, "results"),
    "replay": Command("evaluation.replay.config:ReplayConfig", evaluation.replay_command),
    "plan": Command("api.plan_config:PlanConfig", places.plan_command),
    "serve": Command("serving.config:ServeConfig", places.serve_command),
    "guidance": Command("evaluation.guidance.config:GuidanceConfig", evaluation.guidance_command),
    "objectnav": Group("Score a planner on habitat-lab's ObjectNav episodes.", _OBJECTNAV_ACTIONS),
    "tree": Command("world2mind.tree.config:TreeConfig", places.tree_command),
    "ask": Command("world2mind.reasoning.config:AskConfig", places.ask_command),
    "probe": Group("Test a model's single spatial skills.", _PROBE_ACTIONS),
    "doctor": Command("cli.doctor.config:DoctorConfig", checking.doctor_command),
}
