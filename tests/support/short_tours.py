"""Short tours cut from the dataset's, and a server to upload them to."""

import shutil
import socket
import threading
from contextlib import contextmanager

from navmind import NoRoute
from navmind.core.csv_files import write_csv
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE, image_path
from navmind.recordings.video import read_frames, write_video

FRAMES = 40
GIVE_UP_S = 120  # only a failing test waits this long


def tours_of(dataset):
    return [dataset.tour(folder.name) for folder in sorted((dataset.root / "tours").iterdir())]


def cut(tour, folder, first=0, z_up=False):
    """The video and the poses, with depth/ and labels/ beside them. With Z up, the poses are ROS's."""
    poses = tour.poses()[first : first + FRAMES]
    for source, sign in ((tour.depth, CAMERA_FILE), (tour.labels, CATEGORIES_FILE)):
        (folder / source.name).mkdir(parents=True)
        shutil.copy(source / sign, folder / source.name)
        for frame, pose in enumerate(poses):
            if image_path(source, pose.frame).exists():
                shutil.copy(image_path(source, pose.frame), image_path(folder / source.name, frame))
    frames = read_frames(tour.video, [pose.frame for pose in poses])
    write_video(folder / "video.mp4", frames, 2, frames.shape[2], frames.shape[1])
    poses = [pose.model_copy(update={"frame": frame, "time": frame / 2}) for frame, pose in enumerate(poses)]
    if z_up:
        poses = [pose.model_copy(update={"y": -pose.z, "z": pose.y, "yaw": pose.yaw - 90}) for pose in poses]
    write_csv(folder / "poses.csv", poses, ["frame", "time", "x", "y", "z", "yaw"])
    return folder / "video.mp4", folder / "poses.csv"


def routes_from(place, start):
    """The route to each landmark that its label alone names, by those words."""
    routes = {}
    for label in sorted({landmark.label for landmark in place.map.landmarks}):
        try:
            routes[f"the {label}"] = place.route(start, f"the {label}")
        except NoRoute:
            continue
    assert routes
    return routes


@contextmanager
def serving(planner=None, token="", planner_name="world2mind", **settings):
    """The real application under uvicorn, on a free port of loopback. Gives its URL."""
    import uvicorn

    from navmind.planners.table import open_planner
    from navmind.serving.config import ServeConfig
    from navmind.serving.server import create_app

    config = ServeConfig(planner=planner_name, **settings)
    app = create_app(planner or open_planner(config.planning), config, token)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(GIVE_UP_S)
