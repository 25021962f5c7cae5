"""Frames from videos, folders and lists of pictures."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from navmind.core.errors import InputError
from navmind.core.records import TourPose
from navmind.models.images import load_frames
from navmind.recordings import limits
from navmind.recordings.frame_source import open_frame_source
from navmind.recordings.video import count_frames, read_frames

COUNT = 40


def picture(number):
    """Its brightness tells its number, and its top left corner is red."""
    pixels = np.full((48, 64, 3), 20 + 5 * number, np.uint8)
    pixels[:16, :16] = 255, 0, 0
    return pixels


def number_of(frame):
    height, width = frame.shape[:2]
    return round((frame[height // 2 - 4 : height // 2 + 4, width // 2 - 4 : width // 2 + 4].mean() - 20) / 5)


def film(path, codec="libx264", times_ms=None, options=None, **container_options):
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.width, stream.height = 64, 48
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.gop_size = 12
        if times_ms is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        for number in range(COUNT):
            frame = av.VideoFrame.from_ndarray(picture(number), format="rgb24")
            if times_ms is not None:
                frame.pts, frame.time_base = times_ms[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


REORDERED = {"crf": "10", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"crf": "10", "x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1"}


@pytest.mark.parametrize(
    ("name", "codec", "options", "container"),
    [
        ("walk: 1.mp4", "libx264", REORDERED, {}),
        ("open.mp4", "libx264", OPEN_GOP, {}),
        ("fragments.mp4", "libx264", REORDERED, {"movflags": "frag_keyframe+empty_moov"}),
        ("phone.mov", "libx265", {"x265-params": "log-level=none:crf=10:pools=none"}, {}),
        ("no-cues.mkv", "libx264", REORDERED, {"live": "1"}),
        ("browser.webm", "libvpx-vp9", {"lossless": "1"}, {"live": "1"}),
        ("stream.ts", "libx264", REORDERED, {}),
        ("raw.h264", "libx264", REORDERED, {}),
        ("old.avi", "libx264", REORDERED, {}),
        ("webcam.avi", "mjpeg", {}, {}),
    ],
)
def test_any_frame_of_any_container(tmp_path, name, codec, options, container):
    frame_source = open_frame_source(film(tmp_path / name, codec, options=options, **container))
    assert frame_source.times == pytest.approx(np.arange(COUNT) / 25)
    wanted = [*range(COUNT - 1, -1, -1), 0, 1, 2, 13, 13, 25, 39]
    assert [number_of(frame) for frame in frame_source.frames(wanted)] == wanted
    read = frame_source.reader()
    assert [number_of(read(index)) for index in (3, 4, 30, 7)] == [3, 4, 30, 7]


def test_variable_rate(tmp_path):
    times_ms = np.cumsum([0, *np.random.default_rng(0).integers(10, 300, COUNT - 1)]).tolist()
    frame_source = open_frame_source(film(tmp_path / "a.mp4", times_ms=times_ms, options={"bf": "0"}))
    assert frame_source.times * 1000 == pytest.approx(times_ms)
    assert [number_of(frame) for frame in frame_source.frames([37, 5, 20])] == [37, 5, 20]
    assert open_frame_source(frame_source.path, fps=2).times[-1] == 19.5


@pytest.mark.parametrize(
    ("matrix", "clockwise_turns"), [((0, 1, -1, 0), 1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 3)]
)
def test_a_phones_rotation(tmp_path, matrix, clockwise_turns):
    """A phone held upright writes (0, 1, -1, 0) into the track's header."""
    path = film(tmp_path / "a.mp4")
    plain = read_frames(path, [7])[0]
    data = bytearray(path.read_bytes())
    start = data.index(b"tkhd") + 44
    a, b, c, d = (value << 16 for value in matrix)
    data[start : start + 20] = np.array([a, b, 0, c, d], ">i4").tobytes()
    turned = tmp_path / "turned.mp4"
    turned.write_bytes(data)
    assert np.array_equal(read_frames(turned, [7])[0], np.rot90(plain, -clockwise_turns))


def test_a_replaced_video_is_read_afresh(tmp_path):
    path = film(tmp_path / "a.mp4")
    assert open_frame_source(path).times[1] == 0.04
    film(path, times_ms=range(0, 4000, 100))
    assert open_frame_source(path).times[1] == 0.1


def test_a_folder_in_natural_order_without_strays(tmp_path):
    for number in range(12):
        Image.fromarray(picture(number)).save(
            tmp_path / f"Frame {number + 1}.{'PNG' if number % 2 else 'bmp'}"
        )
    for stray in "._Frame 1.PNG", ".DS_Store", "Thumbs.db", "notes.txt":
        (tmp_path / stray).write_text("x")
    assert count_frames(tmp_path) == 12 and open_frame_source(tmp_path).times is None
    poses = [TourPose(frame=frame, time=0, x=0, y=0, z=0, yaw=0) for frame in (1, 9, 11)]
    frames = load_frames(tmp_path, poses, max_width=32)
    assert frames.shape == (3, 24, 32, 3) and list(map(number_of, frames)) == [1, 9, 11]


def test_pictures_named_by_their_times(tmp_path):
    for number, name in enumerate(["9.95", "10.125", "10.5"]):
        Image.fromarray(picture(number)).save(tmp_path / f"{name}.png")
    frame_source = open_frame_source(tmp_path)
    assert frame_source.times.tolist() == [9.95, 10.125, 10.5]
    assert list(map(number_of, frame_source.frames([0, 1, 2]))) == [0, 1, 2]


def test_a_list_of_unlike_pictures(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(picture(3)).save(tmp_path / "b.jpg", exif=exif)
    Image.fromarray(np.full((8, 8), 0x4000, np.uint16)).save(tmp_path / "a.png")
    upright, grey = open_frame_source([tmp_path / "b.jpg", tmp_path / "a.png"]).frames([0, 1])
    assert upright.shape == (64, 48, 3) and upright[4, -4, 0] > 200 > upright[4, 4, 0]
    assert (grey == 0x40).all()
    with pytest.raises(InputError, match="frames 0 and 1 differ in size"):
        read_frames(tmp_path, [0, 1])


def test_faults_are_named(tmp_path):
    video = film(tmp_path / "good.mp4")
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "0.png").write_text("no")
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[:1000])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile good.mp4\n")
    for name, cause in [
        ("absent.mp4", "No such file"),
        ("empty", "no images"),
        ("broken", "0.png: it cannot be read as an image"),
        ("cut.mp4", "cut.mp4: it cannot be read as a video"),
        ("list.mp4", "list.mp4: it cannot be read as a video"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_frames(tmp_path / name, [0])
    with pytest.raises(InputError, match="ends before frame 40"):
        read_frames(video, [COUNT])


def test_limits(tmp_path, monkeypatch):
    video = film(tmp_path / "a.mp4")
    for number in range(3):
        Image.fromarray(picture(number)).save(tmp_path / f"{number}.png")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_FRAMES", 2)
        for source in video, tmp_path:
            with pytest.raises(InputError, match="limit of 2 frames"):
                open_frame_source(source)
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    for source in video, tmp_path:
        with pytest.raises(InputError, match="64×48 is over the limit"):
            read_frames(source, [0])


def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path):
    video = film(tmp_path / "walk.mp4")
    assert b"VideoHandler" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert [number_of(frame) for frame in read_frames(video, [3, 30])] == [3, 30]


def hdr_codes(rgb, transfer, full_range):
    """SDR colours as ITU-R BT.2408 places them in HDR: BT.2020 primaries, with white at 203 nits."""
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits, weights = 203 * (rgb / 255) ** 2.4 @ to_bt2020.T, np.array([0.2627, 0.6780, 0.0593])
    if transfer == "smpte2084":
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ weights / 1000)[..., None] ** (1 / 1.2 - 1)
        bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    luma = signal @ weights
    blue, red = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    black, luma_span, chroma_span = (0, 1023, 1023) if full_range else (64, 876, 896)
    return [black + luma_span * luma, *((512 + chroma_span * chroma)[::2, ::2] for chroma in (blue, red))]


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("transfer", "number"), [("arib-std-b67", 18), ("smpte2084", 16)])
def test_hdr_keeps_its_contrast_and_colour(tmp_path, transfer, number, full_range):
    patches = np.array(
        [[[20] * 3, [90] * 3, [200] * 3, [200, 60, 40], [50, 170, 70], [255] * 3, [400] * 3, [480] * 3]]
    )
    planes = hdr_codes(patches.repeat(32, axis=0).repeat(32, axis=1), transfer, full_range)
    with av.open(str(tmp_path / "hdr.mov"), "w") as container:
        stream = container.add_stream(
            "libx265", 30, {"x265-params": "log-level=none:lossless=1:pools=none:bframes=0"}
        )
        stream.width, stream.height, stream.pix_fmt = 256, 32, "yuv420p10le"
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = number, 9, 9
        frame = av.VideoFrame(256, 32, "yuv420p10le")
        frame.color_range = codec.color_range = 2 if full_range else 1
        for plane, codes in zip(frame.planes, planes):
            plane.update(codes.round().astype("<u2").tobytes())
        container.mux([*stream.encode(frame), *stream.encode()])
    shown = read_frames(tmp_path / "hdr.mov", [0])[0, 16, 16::32].astype(int)
    assert abs(shown[:5] - patches[0, :5]).max() <= 4
    assert 235 < shown[5, 0] < shown[6, 0] <= shown[7, 0]  # what is brighter than white still looks brighter
