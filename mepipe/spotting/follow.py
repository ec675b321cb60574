"""Streaming a long video: one face is followed, and only a few numbers are kept of each frame."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from mepipe.errors import SampleError
from mepipe.face.finder import FaceFinder, grey
from mepipe.face.pose import Pose
from mepipe.face.tracker import HeadTracker, distance, is_blank
from mepipe.media.frame import Frame
from mepipe.media.video import TruncatedError
from mepipe.spotting.regions import REGION_OF, RegionMotion, detail, likeness

SHORTEST_STEP = 1 / 75  # seconds; faster cameras add cost and no information
SEARCH_EVERY, THOROUGH_EVERY, RENEW_EVERY = 0.1, 2.0, 0.5  # seconds
NEAR = 0.5  # crop widths
SAME_PERSON, STALE, CUT = 0.75, 0.8, 0.6  # correlations


class Trace(NamedTuple):
    """The frames in which the face was seen."""

    numbers: np.ndarray
    seconds: np.ndarray
    starts: np.ndarray  # whether the frame begins an unbroken stretch
    poses: np.ndarray  # frames x (turn, shift), each as real and imaginary part
    steps: np.ndarray  # frames x sites x (x, y): movement since the frame before, in face widths


class _Follower:
    def __init__(self, finder: FaceFinder, cropped: bool) -> None:
        self.finder, self.cropped, self.notes = finder, cropped, list[str]()
        self.tracker: HeadTracker | None = None
        self.previous: np.ndarray | None = None  # the face's detail, while it is in view
        self.scene: np.ndarray | None = None
        self.others: list[Pose] | None = None
        self.cut, self.searched, self.searched_well, self.renewed = False, -np.inf, -np.inf, 0.0

    def _renew(self, picture: np.ndarray, pose: Pose, seconds: float) -> Pose:
        self.tracker, self.renewed = HeadTracker(self.finder, picture, pose), seconds
        self.regions, self.previous = RegionMotion(self.tracker.landmarks), detail(pose.crop(picture))
        return self._seen(picture, pose)

    def _seen(self, picture: np.ndarray, pose: Pose) -> Pose:
        self.last_picture, self.others, self.cut = picture, None, False
        return pose

    def _bystanders(self) -> list[Pose]:
        """The other faces in the last frame that showed ours."""
        if self.others is None and self.tracker:
            faces = self.finder.detect(self.last_picture, thorough=True)
            self.others = [face for face in faces if distance(face, self.tracker.pose) > NEAR]
        return self.others or []

    def _search(self, picture: np.ndarray, seconds: float) -> Pose | None:
        """The same person if they are there. Another only if no bystander could be taken for them."""
        if seconds - self.searched < SEARCH_EVERY or is_blank(picture):
            return None
        self.searched, faces = seconds, [self.finder.filling(picture)] if self.cropped else self.finder.detect(picture)
        if not faces and seconds - self.searched_well >= THOROUGH_EVERY:
            self.searched_well, faces = seconds, self.finder.detect(picture, thorough=True)
        matches = [self.tracker.register(picture, face).match for face in faces] if self.tracker else []
        if matches and max(matches) >= SAME_PERSON:
            return self._renew(picture, faces[int(np.argmax(matches))], seconds)
        others = self._bystanders() if faces else []
        faces = [face for face in faces if all(distance(face, other) > NEAR for other in others)]
        if others and not self.cut and self.tracker:
            faces = [face for face in faces if distance(face, self.tracker.pose) <= NEAR]
        if not faces:
            return None
        if self.tracker:
            self.notes.append(f"from {seconds:.2f} s another face may be the one followed")
        elif (count := max(len(faces), len(self.finder.detect(picture, thorough=True)))) > 1:
            self.notes.append(f"{count} faces show at {seconds:.2f} s; the largest is followed")
        return self._renew(picture, faces[0], seconds)

    def see(self, frame: Frame) -> tuple[Pose, np.ndarray | None] | None:
        """The head's pose, and the sites' step unless a stretch begins here. None without the face."""
        picture = grey(frame.pixels)
        scene, before = cv2.resize(picture[::4, ::4], (32, 24), interpolation=cv2.INTER_AREA).astype("f"), self.scene
        self.scene = scene
        if before is not None and scene.std() > 2 and likeness(scene, before) < CUT:
            self.cut, self.previous, self.searched = True, None, -np.inf
        if self.tracker and self.previous is not None:
            before_pose, sighting = self.tracker.pose, self.tracker.follow(picture)
            face = detail(sighting.pose.crop(picture)) if sighting else None
            if sighting and face is not None and likeness(face, self.previous) >= CUT:
                step, self.previous = self.regions.step(self.previous, face), face
                if sighting.match < STALE and frame.seconds - self.renewed >= RENEW_EVERY:
                    self._renew(picture, self.finder.settle(picture, sighting.pose), frame.seconds)
                return self._seen(picture, sighting.pose), step
            self.tracker.pose, self.previous, self.searched = before_pose, None, -np.inf
        pose = self._search(picture, frame.seconds)
        return None if pose is None else (pose, None)


def follow_face(finder: FaceFinder, frames: Iterable[Frame], *, cropped: bool = False) -> tuple[Trace, list[str]]:
    """The face's trace, and notes on what a user should know about it."""
    follower, facts, steps = _Follower(finder, cropped), array("d"), array("f")
    still, latest, looked, unseen_since = np.zeros((len(REGION_OF), 2)), -np.inf, 0, None

    def close_gap(until: float) -> None:
        if unseen_since is not None and until - unseen_since >= 2 * SEARCH_EVERY:
            follower.notes.append(f"no face from {unseen_since:.2f} to {until:.2f} s")

    try:
        for frame in frames:
            if np.isnan(frame.seconds):
                raise SampleError("a folder of frames needs its frame rate; give fps")
            if frame.seconds - latest < SHORTEST_STEP:
                continue
            latest, looked = frame.seconds, looked + 1
            if (seen := follower.see(frame)) is None:
                unseen_since = latest if unseen_since is None else unseen_since
                continue
            close_gap(latest)
            (turn, shift), step, unseen_since = *seen, None
            facts.extend((frame.number, latest, step is None, turn.real, turn.imag, shift.real, shift.imag))
            steps.frombytes((still if step is None else step).astype("f").tobytes())
    except TruncatedError as error:
        if not facts:
            raise
        follower.notes.append(f"{error}. Events are given up to {latest:.2f} s")
    if not facts:
        raise SampleError(f"no face was found in {looked} frames; a face should be upright and 40 pixels wide or more")
    close_gap(latest)
    table = np.frombuffer(facts).reshape(-1, 7)
    moves = np.frombuffer(steps, "f").reshape(len(table), -1, 2)
    return Trace(table[:, 0].astype(int), table[:, 1], table[:, 2] > 0, table[:, 3:], moves), follower.notes
