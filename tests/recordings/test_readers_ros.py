"""ROS 1 and ROS 2 bags, written by `rosbags` itself."""

import dataclasses
import inspect
import struct
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError
from navmind.recordings.depth import RecordedDepth
from tests.support.painted_room import (
    COLOUR_SIZE,
    COUNT,
    DEPTH_SIZE,
    Z_UP,
    assert_shows_the_room,
    colour,
    depth_image,
    depth_m,
    intrinsics,
    opened,
    pose,
    quaternion,
)

pytest.importorskip("rosbags", reason="the ros extra is not installed")
from rosbags import rosbag1, rosbag2, typesys

EPOCH = 1_700_000_000
DEPTH, COLOUR = "/camera/depth/image_rect_raw", "/camera/color/image_raw"


def rigid(yaw_deg, *position):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("z", yaw_deg, degrees=True).as_matrix(), position
    return matrix


ODOM_IN_MAP = rigid(40, 1, -2, 0)
CAMERA_ON_BASE = np.linalg.inv(rigid(0, -0.5, -0.3, 0)) @ Z_UP @ pose(0)
COLOUR_BESIDE_DEPTH = rigid(3, 0.25, 0, 0)
WIDE = intrinsics(COLOUR_SIZE, focal=0.6)


def base_in_map(step):
    return Z_UP @ pose(step) @ np.linalg.inv(CAMERA_ON_BASE)


class Messages:
    """A step is a second. Each message is received 0.3 s after its stamp."""

    def __init__(self, ros=2):
        self.ros, self.sent = ros, []
        self.store = typesys.get_typestore(
            typesys.Stores.ROS1_NOETIC if ros == 1 else typesys.Stores.ROS2_HUMBLE
        )
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            text = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(typesys.get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))

    def make(self, kind, *values, **named):
        """Fields that this version of ROS lacks are dropped, and its own capitals used."""
        made = self.store.types[kind.replace("/", "/msg/")]
        names = {field.name.lower(): field.name for field in dataclasses.fields(made)}
        return made(*values, **{names[name]: value for name, value in named.items() if name in names})

    def header(self, step, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(EPOCH * 10**9 + round(step * 1e9), 10**9))
        return self.make("std_msgs/Header", seq=0, stamp=stamp, frame_id="/" * (self.ros == 1) + frame)

    def send(self, topic, step, kind, /, **fields):
        self.sent.append((EPOCH * 10**9 + round((step + 0.3) * 1e9), topic, self.make(kind, **fields)))

    def rigid(self, kind, vector, matrix):
        turn = self.make("geometry_msgs/Quaternion", *quaternion(matrix))
        return self.make(f"geometry_msgs/{kind}", self.make(f"geometry_msgs/{vector}", *matrix[:3, 3]), turn)

    def tf(self, step, parent, child, matrix, topic="/tf"):
        fields = self.header(step, parent), child, self.rigid("Transform", "Vector3", matrix)
        self.send(
            topic,
            step,
            "tf2_msgs/TFMessage",
            transforms=[self.make("geometry_msgs/TransformStamped", *fields)],
        )

    def mounts(self):
        self.tf(-9, "base_footprint", "depth_optical", CAMERA_ON_BASE, "/tf_static")
        self.tf(-9, "depth_optical", "colour_optical", COLOUR_BESIDE_DEPTH, "/tf_static")
        return self

    def moves(self, steps=None):
        self.tf(2, "map", "odom", ODOM_IN_MAP)
        for step in np.arange(-0.13, COUNT, 0.05) if steps is None else steps:
            self.tf(step, "odom", "base_footprint", np.linalg.inv(ODOM_IN_MAP) @ base_in_map(step))
        return self

    def info(self, topic, frame, size, matrix):
        self.send(
            topic.rpartition("/")[0] + "/camera_info",
            0,
            "sensor_msgs/CameraInfo",
            header=self.header(0, frame),
            **dict(zip(("width", "height"), size)),
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=matrix.ravel(),
            r=np.eye(3).ravel(),
            p=np.column_stack([matrix, np.zeros(3)]).ravel(),
            binning_x=0,
            binning_y=0,
            roi=self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
        )

    def image(self, topic, step, frame, encoding, pixels):
        """Raw with padded rows, or if ``pixels`` are bytes, compressed."""
        header = self.header(step, frame)
        if isinstance(pixels, bytes):
            fields = {"header": header, "format": encoding, "data": np.frombuffer(pixels, np.uint8)}
            return self.send(f"{topic}/compressed", step, "sensor_msgs/CompressedImage", **fields)
        rows = np.pad(np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1), [(0, 0), (0, 4)])
        shape = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
        order = {"is_bigendian": int(pixels.dtype.byteorder == ">"), "encoding": encoding}
        return self.send(topic, step, "sensor_msgs/Image", header=header, data=rows.ravel(), **shape, **order)

    def images(
        self, depth=lambda at: ("16UC1", depth_image(at)), rgb=lambda pixels: ("rgb8", pixels), beside=None
    ):
        beside = COLOUR_BESIDE_DEPTH if beside is None else beside
        self.info(COLOUR, "colour_optical", COLOUR_SIZE, WIDE)
        self.info(DEPTH, "depth_optical", DEPTH_SIZE, intrinsics(DEPTH_SIZE))
        for step in range(COUNT):
            self.image(COLOUR, step + 0.01, "colour_optical", *rgb(colour(pose(step) @ beside, matrix=WIDE)))
            if depth:
                self.image(DEPTH, step, "depth_optical", *depth(pose(step)))
        return self

    def write(self, folder, mcap=False):
        if self.ros == 1:
            writer, serialise = rosbag1.Writer(path := folder / "walk.bag"), self.store.serialize_ros1
        else:
            known = inspect.signature(rosbag2.Writer).parameters
            options = {"version": 8} if "version" in known else {}
            if mcap and "storage_plugin" not in known:
                pytest.skip("this version of rosbags reads MCAP, and cannot write it")
            options |= {"storage_plugin": rosbag2.StoragePlugin.MCAP} if mcap else {}
            writer, serialise = rosbag2.Writer(path := folder / "walk", **options), self.store.serialize_cdr
        with writer:
            kinds = {topic: message.__msgtype__ for _, topic, message in self.sent}
            connections = {
                t: writer.add_connection(t, kind, typestore=self.store) for t, kind in kinds.items()
            }
            for received_ns, topic, message in sorted(self.sent, key=lambda sent: sent[0]):
                writer.write(connections[topic], received_ns, serialise(message, kinds[topic]))
        return path


def robot(ros=2, **images):
    return Messages(ros).mounts().moves().images(**images)


@pytest.mark.parametrize(("ros", "mcap"), [(1, False), (2, False), (2, True)])
def test_a_robot_s_bag_opens_with_no_setting(tmp_path, ros, mcap):
    messages = robot(ros)
    for step in range(COUNT):  # none of these is the colour or the depth
        messages.image(
            "/camera/infra1/image_rect_raw", step, "depth_optical", "mono8", np.zeros((48, 64), "u1")
        )
        messages.image("/camera/ir/image", step, "colour_optical", "16UC1", np.ones((48, 64), "u2"))
        messages.image("/arm/image_raw", step, "arm", "rgb8", np.zeros((48, 64, 3), "u1"))
    recording = opened(messages.write(tmp_path, mcap))
    assert_shows_the_room(recording)
    assert (recording.up, recording.elevation_m()) == ("z", pytest.approx(1.4))
    depth = RecordedDepth(recording)
    with ThreadPoolExecutor(3) as pool:
        assert all(
            map(np.array_equal, pool.map(lambda i: depth[i].rgb(), range(COUNT)), (f.rgb() for f in depth))
        )


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def inverse_depth(at, scale=10_100.0, offset=-1009.0):
    quantised = (scale / depth_m(at) + offset).round().astype(np.uint16)
    return "32FC1; compressedDepth png", struct.pack("<iff", 0, scale, offset) + png(quantised)


def bayer(rgb):
    v, u = np.indices(rgb.shape[:2])
    return "bayer_rggb8", rgb[v, u, v % 2 + u % 2]


@pytest.mark.parametrize(
    ("depth", "rgb"),
    [
        (lambda at: ("32FC1", depth_m(at)), lambda rgb: ("bgr8", rgb[..., ::-1])),
        (lambda at: ("mono16", depth_image(at).astype(">u2")), bayer),
        (inverse_depth, lambda rgb: ("bgra8", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA))),
        (
            lambda at: ("16UC1; compressedDepth", bytes(12) + png(depth_image(at))),
            lambda rgb: ("rgb8; png compressed bgr8", png(rgb[..., ::-1])),
        ),
    ],
)
def test_other_encodings(tmp_path, depth, rgb):
    assert_shows_the_room(opened(robot(depth=depth, rgb=rgb).write(tmp_path)))


def test_odometry_stands_in_for_tf(tmp_path):
    messages = Messages().mounts().images()
    still = messages.make("geometry_msgs/Vector3", 0, 0, 0)
    twist = messages.make(
        "geometry_msgs/TwistWithCovariance", messages.make("geometry_msgs/Twist", still, still), np.zeros(36)
    )
    for step in np.arange(-0.13, COUNT, 0.05):
        place = messages.make(
            "geometry_msgs/PoseWithCovariance",
            messages.rigid("Pose", "Point", base_in_map(step)),
            np.zeros(36),
        )
        fields = {"header": messages.header(step, "odom"), "child_frame_id": "base_footprint"}
        messages.send("/odom", step, "nav_msgs/Odometry", pose=place, twist=twist, **fields)
    assert_shows_the_room(opened(messages.write(tmp_path)))


def test_with_no_tf_a_topic_of_poses_is_the_camera_s(tmp_path):
    messages = Messages(1).images(beside=np.eye(4))
    for step in range(COUNT):
        place = messages.rigid("Pose", "Point", Z_UP @ pose(step))
        messages.send(
            "/pose", step, "geometry_msgs/PoseStamped", header=messages.header(step, "map"), pose=place
        )
    assert_shows_the_room(opened(messages.write(tmp_path)))


def test_frames_before_the_poses_and_repeats_are_skipped_with_a_count(tmp_path, caplog):
    messages = Messages().mounts().moves(np.arange(1.5, COUNT, 0.05)).images()
    messages.image(DEPTH, 3, "depth_optical", "16UC1", depth_image(pose(3)))
    assert_shows_the_room(opened(messages.write(tmp_path)), count=4)
    assert "skipped 2 frames that have no pose" in caplog.text and "1 images that repeat" in caplog.text


def test_a_simulated_clock_that_receives_all_at_once(tmp_path):
    messages = robot()
    messages.sent = [(1, topic, message) for _, topic, message in messages.sent]
    assert_shows_the_room(opened(messages.write(tmp_path)))


def test_a_bag_with_no_depth(tmp_path):
    recording = opened(robot(depth=None).write(tmp_path))
    assert recording.depth is None and recording.colour_camera().matrix() == pytest.approx(WIDE)
    assert recording.track().camera_to_world[2] == pytest.approx(pose(2.01) @ COLOUR_BESIDE_DEPTH, abs=1e-3)


@pytest.mark.parametrize(
    ("dropped", "cause"),
    [
        (["/tf"], "nothing in it says how the camera's frame 'depth_optical' moves"),
        (["/tf_static"], "nothing in it says how the camera's frame 'depth_optical' moves"),
        (["/camera/depth/camera_info"], f"no CameraInfo topic in it describes {DEPTH}"),
        ([COLOUR], r"no topic in it has colour images. It has .*/tf \(TFMessage\)"),
    ],
)
def test_a_missing_topic_is_named(tmp_path, dropped, cause):
    messages = robot()
    messages.sent = [sent for sent in messages.sent if sent[1] not in dropped]
    with pytest.raises(InputError, match=cause):
        opened(messages.write(tmp_path))


def test_a_bag_that_was_cut_short(tmp_path):
    path = robot(1).write(tmp_path)
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match=r"walk.bag: it cannot be read as a ROS bag"):
        opened(path)
