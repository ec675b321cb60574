"""The `tim` stage's record."""

from mepipe.features.record import Features, Record
from mepipe.features.settings import TimSettings
from mepipe.motion.interpolation import tim

UNITS = {"frames": "step x row x column x (R, G, B), 0..255", "landmarks": "step x 68 x (x, y), crop pixels"}


def resampled_record(features: Features, settings: TimSettings) -> Record:
    aligned = features("align")
    return Record({name: tim(aligned[name][:], settings.length, method=settings.method) for name in UNITS}, UNITS)
