"""A plain name and a one-line meaning for each term that a result uses. docs/evaluation.md says more."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from navmind.core.records import STRATA
from navmind.evaluation.results import Protocol
from navmind.navigation.map_metrics import MATCH_M
from navmind.navigation.target import TARGET_M


class Term(NamedTuple):
    name: str
    meaning: str


Terms = Mapping[str, Term]

SPLITS: Terms = {
    "train": Term("Training set", "The houses and queries that a model is trained on."),
    "val": Term("Validation set", "Held-out queries in the training houses, for tuning."),
    "test_seen": Term("Test set, seen houses", "Held-out queries in the training houses."),
    "test_unseen": Term("Test set, unseen houses", "Houses that appear in no other split."),
}
SETTINGS: Terms = {
    "MN": Term(
        "Mental navigation",
        "The query comes with no map. A baseline may read ground truth, as its title says.",
    ),
    "GT-map": Term("True map given", "The planner is given the true map, so only its planning is tested."),
}


def strata() -> Terms:
    terms = {"overall": Term("overall", "every episode")}
    for (name, to_m), from_m in zip(STRATA.items(), [0.0, *STRATA.values()]):
        terms[name] = Term(name, f"shortest path {from_m:g}–{to_m:g} m")
    return terms


def metric_groups(rules: Protocol) -> dict[Term, Terms]:
    """The metrics by key, under what they have in common. The headline comes first."""
    near, weighted = (
        f"{rules.success_m:g} m",
        "weighted by path length (SPL), so a walk twice the shortest earns half.",
    )
    strict = (
        f"As the lenient rule, but also each leg is at most {rules.strict_leg_m:g} m on foot and at most "
        f"{rules.strict_ratio:g} × the straight line + {rules.strict_slack_m:g} m, and the stop is within "
        f"{near} on foot of a place beside the goal."
    )
    lenient = (
        f"Every waypoint is reached, and the agent stops within {near} of the goal's box. "
        "The simulator finds the way, so naming the goal is enough."
    )
    return {
        Term("Strict rule", strict): {
            "sr_strict": Term("Strict success", "The share of episodes that meet the strict rule."),
            "spl_strict": Term("Strict path score", f"Strict success {weighted}"),
        },
        Term("Lenient rule", lenient): {
            "sr_p": Term("Lenient success", "The share of episodes that meet the lenient rule."),
            "spl": Term("Lenient path score", f"Lenient success {weighted}"),
        },
        Term("Goal", "Whether the plan knows where the goal is. Errors are means over usable plans."): {
            "sr_t": Term("Goal located", f"The share of episodes with a goal error under {TARGET_M:g} m."),
            "ne": Term("Goal error", "Metres between the centres of the predicted goal and the true one."),
            "ne_waypoint": Term(
                "Last waypoint error", "Metres from the last waypoint to the true goal's box."
            ),
        },
        Term("Map", "Predicted landmarks are paired with true ones of the same name, doorways aside."): {
            "landmark_iou": Term("Box overlap", "The true landmarks' mean IoU. Extra boxes cost nothing."),
            "landmark_precision": Term(
                "Landmark precision", f"The share of predicted landmarks within {MATCH_M:g} m of their pair."
            ),
            "landmark_f1": Term("Landmark F1", "Precision, balanced with the share of true landmarks found."),
        },
        Term(
            "Answer", f"A usable plan is complete, does not loop, and has at most {rules.max_steps} steps."
        ): {
            "parse_rate": Term("Usable plans", "The share of episodes with such a plan."),
        },
    }


def causes(rules: Protocol) -> Terms:
    """Why an episode fails the strict rule. The keys are plain words, and so their own names."""
    meanings = {
        "network failure": "The request failed, so the model was not asked. It is not the model's fault.",
        "no answer": "The predictions hold no answer for the episode.",
        "no route": "The planner declined to give a route, and said why.",
        "unparsable": "The answer is cut off, loops, or holds no plan that can be read.",
        "wrong goal": f"The plan's goal and its last waypoint are both over {rules.success_m:g} m off.",
        "landmark not there": "The first bad step names an object that is not where the plan puts it.",
        "leg blocked": (
            f"A leg is over {rules.strict_leg_m:g} m or a detour, or its waypoint cannot be reached or is "
            f"over {rules.snap_m:g} m off the floor."
        ),
        "stopped short": "Every leg is good, but the agent is not at the goal.",
    }
    return {cause: Term(cause, meaning) for cause, meaning in meanings.items()}
