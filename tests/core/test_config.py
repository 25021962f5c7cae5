"""Sections are given flat, and users never see them."""

import pytest
from pydantic import Field

from navmind.api.plan_config import PlanConfig
from navmind.core.config import Config, from_keywords
from navmind.core.errors import InputError


class Camera(Config):
    width: int = Field(default=640, ge=1)
    start: str = Field(default="", alias="from")


class Robot(Config):
    camera: Camera = Camera()
    speed: float = 1


class Job(Config):
    robot: Robot = Robot()
    out: str


def test_flat_settings_reach_their_sections():
    job = Job.model_validate({"out": "o", "width": "32", "from": "here"})
    assert (job.robot.camera.width, job.robot.camera.start, job.robot.speed) == (32, "here", 1)
    assert job.changed == {"width": 32, "from": "here", "out": "o"}
    assert list(Job.flat_fields()) == ["width", "from", "speed", "out"]


@pytest.mark.parametrize(
    ("values", "cause"), [({"width": 0}, "^f: width: "), ({"robot": {}}, "no setting 'robot'")]
)
def test_errors_name_no_section(values, cause):
    with pytest.raises(InputError, match=cause):
        from_keywords(Job, "f", out="o", **values)


def test_no_two_settings_of_a_config_share_a_name():
    def names(config):
        for name, field in config.model_fields.items():
            yield field.alias or name
            yield from names(config.sections()[name]) if name in config.sections() else ()

    def descendants(config):
        return [config, *(found for child in config.__subclasses__() for found in descendants(child))]

    assert PlanConfig in descendants(Config)
    for config in descendants(Config):
        assert len(set(names(config))) == len(list(names(config))), config
