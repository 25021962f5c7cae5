from typing import get_args

from navmind.core.records import SPLITS, STRATA, Metric
from navmind.evaluation import glossary
from navmind.evaluation.results import Protocol
from navmind.navigation.causes import CAUSES


def test_every_metric_split_stratum_and_cause_has_a_name_and_a_line():
    metrics = {
        key: term for group in glossary.metric_groups(Protocol()).values() for key, term in group.items()
    }
    for terms, keys in (
        (metrics, get_args(Metric)),
        (glossary.SPLITS, SPLITS),
        (glossary.strata(), ("overall", *STRATA)),
        (glossary.causes(Protocol()), CAUSES),
    ):
        assert set(terms) == set(keys)
        assert len({term.name for term in terms.values()}) == len(keys)
        for name, meaning in terms.values():
            assert name and "_" not in name and 0 < len(meaning) <= 110


def test_the_strata_meet_at_their_bounds():
    spans = [glossary.strata()[name].meaning.removeprefix("shortest path ") for name in STRATA]
    assert spans == ["0–6 m", "6–10 m", "10–48 m"]
