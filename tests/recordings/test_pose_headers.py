"""Headers as people write them, and long files of poses."""

import math
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.core.csv_files import Table, read_csv
from navmind.core.errors import InputError
from navmind.core.records import SceneObject
from navmind.recordings.pose_files import read_poses

TIMES, POSITIONS, YAWS = np.array([0.5, 2]), np.array([[1, 2, 3], [-4, 5.5, 6]]), np.array([90, 45])
TURNS = Rotation.from_euler("xyz", [[10, 20, 30], [40, 50, 60]], degrees=True)


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "poses.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_poses(tmp_path / "poses.csv")

    return read


def rows(delimiter, *columns):
    return [delimiter.join(map(str, row)) for row in np.column_stack(columns).tolist()]


@pytest.mark.parametrize(
    ("header", "delimiter", "per_second", "per_metre", "per_degree"),
    [
        ("time (s),x (m),y (m),z (m),yaw (deg)", ",", 1, 1, 1),
        ("time,x\uff08mm\uff09,y\u3010mm\u3011,z {mm},yaw", ",", 1, 1e3, 1),
        ("timestamp,x,y,z,yaw", ",", 1, 1, 1),
        ("# time,x,y,z,yaw", ",", 1, 1, 1),
        ("# recorded on Monday\n#  time  x  y  z  yaw", "  ", 1, 1, 1),
        ("% t pos_x pos_y pos_z yaw°", " ", 1, 1, 1),
        ("# time,x,y,z,yaw\ntime_ms,x_cm,y_cm,z_cm,yaw", ",", 1e3, 100, 1),
        ("Time [ms];X [mm];Y [mm];Z [mm];Yaw [rad]", ";", 1e3, 1e3, math.radians(1)),
        ("# t (µs) x (cm) y (cm) z (cm) yaw (°)", " ", 1e6, 100, 1),
        ("timestampNs\tx/mm\ty/mm\tz/mm\tyaw in radians", "\t", 1e9, 1e3, math.radians(1)),
    ],
)
def test_a_csv_is_read_in_its_headers_units(read, header, delimiter, per_second, per_metre, per_degree):
    poses = read(header, *rows(delimiter, TIMES * per_second, POSITIONS * per_metre, YAWS * per_degree))
    assert poses.times == pytest.approx(TIMES) and poses.turns == pytest.approx(YAWS)
    assert poses.positions == pytest.approx(POSITIONS)


@pytest.mark.parametrize(
    ("header", "per_second", "per_metre"),
    [
        ("# Format: timestamp[ms] tx[cm] ty[cm] tz[cm] qx qy qz qw", 1e3, 100),
        ("stamp_ns,cam_x_mm,cam_y_mm,cam_z_mm,qx,qy,qz,qw", 1e9, 1e3),
        ("#timestamp [ns], p_RS_x [m], p_RS_y [m], p_RS_z [m], q_x [], q_y [], q_z [], q_w []", 1e9, 1),
        ("# recorded in the lab (upstairs) by Ann last week", 1, 1),
        ("# converted from time x y z yaw", 1, 1),
    ],
)
def test_a_trajectory_is_read_in_its_headers_units(read, header, per_second, per_metre):
    poses = read(header, *rows(" ", TIMES * per_second, POSITIONS * per_metre, TURNS.as_quat()))
    assert poses.times == pytest.approx(TIMES) and poses.positions == pytest.approx(POSITIONS)
    assert poses.rotations().as_matrix() == pytest.approx(TURNS.as_matrix())


def test_a_trajectory_is_read_in_its_headers_order(read):
    poses = read("# x y z qw qx qy qz time", *rows(" ", POSITIONS, np.roll(TURNS.as_quat(), 1, 1), TIMES))
    assert poses.times == pytest.approx(TIMES) and poses.positions == pytest.approx(POSITIONS)
    for qw_first in (False, True):  # the flag says the same, and must not undo it
        assert poses.rotations(qw_first).as_matrix() == pytest.approx(TURNS.as_matrix())


def test_columns_that_are_not_needed_do_no_harm(read):
    poses = read(
        "frame,timestamp,time (UTC),x (px),x,x_std,y,z,yaw_rad,yaw", "7,5000,noon,320,1,9,2,3,1.57,90"
    )
    assert poses.times is None and [*poses.frames, *poses.positions[0], *poses.turns] == [7, 1, 2, 3, 90]
    assert read("frame,timestamp (ms),x,y,z,yaw", "7,5000,1,2,3,90").times == [5]
    assert read("# time,x,y,z,roll,pitch,yaw,speed", "0,1,2,3,0,0,90,1").turns == [90]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["time,x (px),y,z,yaw"], r"line 1: the unit of 'x \(px\)' is unknown. Give one of m, cm, mm, ft."),
        (["time (min),x,y,z,yaw"], r"the unit of 'time \(min\)' is unknown. Give one of s, ms, us, ns."),
        (["time,x,y,z,yaw (deg/s)"], "Give one of deg, rad."),
        (["frame (from 1),x,y,z,yaw"], "is unknown. It takes none."),
        (["time,x,y,z,yaw_rate"], "the header lacks yaw"),
        (["time,x,y,z,roll,pitch,heading,speed", "0,0,0,0,0,0,0,1"], "expected a number, not 'time'"),
        (["0 0 0 0 0 0 0 1", "#DIV/0! 0 0 0 0 0 0 1"], "line 2: expected a number, not '#DIV/0!'"),
        (["time,x,y,z,yaw", "# s,mm,mm,mm,rad", "0,0,0,0,0"], "line 2: x: .*not 'mm'"),
        (["time,x_mm,x_cm,y,z,yaw"], "the column x appears twice"),
        (["# t x[yd] y[yd] z[yd] qx qy qz qw", "0 0 0 0 0 0 0 1"], r"line 1: the unit of 'x\[yd\]'"),
        (["time,x,y,z,yaw", ",0,0,0,0"], "line 2: the time is missing"),
        (["time,x,y,z,yaw", *["0,0,0,0,0"] * 700, "1,0,far,0,0"], "line 702: y: .*not 'far'"),
        (["time,x,y,z,yaw", *["0,0,0,0,0"] * 700, "1,0,0,0,0,5"], "line 702: more cells than the header"),
        (["time,x,y,z,yaw,frame", *["0,0,0,0,0,"] * 700, "1,0,0,0,0,5"], "line 2: the frame is missing"),
    ],
)
def test_what_would_change_a_value_is_refused(read, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(*lines)


def test_boxes_take_units_too(tmp_path):
    path = tmp_path / "objects.csv"
    path.write_text("id;label;x min (cm);xmax_cm;ymin;ymax;zmin;zmax\n1;#1 bed;12,5;200;0;1;0;2")
    (bed,) = read_csv(path, SceneObject)
    assert (bed.label, bed.xmin, bed.xmax, bed.zmax) == ("#1 bed", 0.125, 2, 2)


@pytest.mark.parametrize(("header", "row"), [("time,x,y,z,yaw", "{},1,2,3,4"), ("#", "{} 1 2 3 0 0 0 1")])
def test_a_long_file_takes_little_more_memory_than_its_numbers(tmp_path, header, row):
    path, count = tmp_path / "poses.txt", 20_000
    path.write_text("\n".join([header, *map(row.format, range(count))]))
    tracemalloc.start()
    try:
        assert len(read_poses(path)) == count
        assert tracemalloc.get_traced_memory()[1] < 250 * count
    finally:
        tracemalloc.stop()


def test_a_sound_csv_is_read_a_column_at_a_time(read, monkeypatch):
    monkeypatch.delattr(Table, "read")  # a record for each row is far slower
    assert len(read("time,x,y,z,yaw", *(f"{time},1,2,3,4" for time in range(1200)))) == 1200
