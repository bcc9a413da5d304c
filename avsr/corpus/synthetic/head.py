"""A talker's head and shoulders as a mesh, with one shape for each of the mouth's controls.

The origin lies between the ears, level with the eyes. Every talker is the same head, repainted and stretched.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from avsr.arrays import Array, Floats
from avsr.corpus.synthetic.articulation import CONTROLS
from avsr.corpus.synthetic.mesh import Mesh, join, sheet

# Level slices are ellipses. Each row: height, half width, front, back.
SKULL = np.array([
    (-117, 1, 72, 70), (-115, 15, 82, 48), (-110, 26, 88, 30), (-102, 36, 91, 14), (-88, 49, 89, -8),
    (-70, 59, 93, -34), (-48, 66, 92, -62), (-20, 71, 87, -85), (0, 72, 85, -94), (18, 73, 89, -97),
    (50, 72, 84, -94), (78, 60, 68, -78), (98, 38, 40, -54), (106, 18, 15, -30), (108, 1, -7, -9),
])  # fmt: skip
NECK = np.array([(-220, 185, 70, -100), (-185, 160, 52, -88), (-160, 90, 40, -78), (-142, 52, 36, -66),
                 (-110, 47, 40, -60), (-90, 48, 42, -60), (-40, 54, 40, -68)])  # fmt: skip
NOSE = np.array(
    [(-52, 0, 13), (-47, 6, 14), (-42, 17, 14), (-36, 22, 12), (-22, 17, 9), (-5, 7, 7), (5, 2, 7), (16, 0, 8)]
)
"""Height, how far the nose stands out there, and its half width."""

MOUTH_HEIGHT = -70.0
JAW_DROP = np.array([0, -15.0, -5.0])
# Between the lips the surface folds into the mouth. Each row: depth, height, brightness.
LINING = np.array([(2, 0, 0.5), (5, 0.5, 0.55), (8, 12, 0.3), (45, 10, 0.15)])
STILL = np.zeros((len(CONTROLS), 1, 1, 3))


@dataclass(frozen=True)
class Looks:
    skin: Floats
    lips: Floats
    hair: Floats
    shirt: Floats
    stretch: Floats
    """Of the whole head, along x, y and z."""
    nose: float
    hairline: float
    mouth_half_width: float
    lip_height: float


def choose_looks(random: np.random.Generator) -> Looks:
    skin = _mix((250, 208, 182), (188, 134, 100), random.random())
    return Looks(
        skin=skin,
        lips=skin * _mix((0.84, 0.62, 0.66), (0.80, 0.52, 0.58), random.random()),
        hair=_mix((26, 22, 22), (74, 50, 34), random.random()),
        shirt=random.uniform(40, 130, 3),
        stretch=random.uniform(0.96, 1.04, 3),
        nose=random.uniform(0.85, 1.1),
        hairline=random.uniform(56, 66),
        mouth_half_width=random.uniform(23, 27),
        lip_height=random.uniform(7.5, 10),
    )


def build_head(looks: Looks) -> Mesh:
    parts = [_face(looks), _neck(looks), _ear(looks, -1), _ear(looks, 1), _teeth(True), _teeth(False), _tongue()]
    return join(parts)


def build_hand(looks: Looks) -> Mesh:
    """A hand held over the mouth."""
    parts = [
        _ellipsoid((48, -84, 112), (40, 38, 13), looks.skin),
        _ellipsoid((84, -160, 104), (27, 90, 20), looks.skin),
    ]
    for height, length in ((-56, 52), (-72, 58), (-88, 55), (-103, 46)):
        parts.append(_ellipsoid((4, height, 120), (length, 10.5, 9), looks.skin))
    return join(parts)


def _face(looks: Looks) -> Mesh:
    """The skin from crown to chin: one sheet, finest at the lips, between which it lines the mouth."""
    above = np.concatenate([np.arange(108, 30, -3), np.arange(30, -58, -1.5), np.linspace(-58, MOUTH_HEIGHT, 10)])
    below = np.concatenate([np.linspace(MOUTH_HEIGHT, -84, 10), np.arange(-87, -112, -3), [-113, -115, -116, -117]])
    heights = np.concatenate([above, np.full(2 * len(LINING), MOUTH_HEIGHT), below])
    turn = np.linspace(-1, 1, 121)
    points = _slices(SKULL, heights, np.pi * (0.42 * turn + 0.58 * turn**3))
    x, y, z = points.transpose(2, 0, 1).copy()
    lower = (np.arange(len(heights)) >= len(above) + len(LINING))[:, None]
    front = _step(z, 30, 60)

    across = np.clip(1 - (x / looks.mouth_half_width) ** 2, 0, 1) * (z > 60)
    lip_height = looks.lip_height * np.where(lower, 1.1, 0.9 - 0.2 * _bump(x, 3)) * across**0.6
    up_lip = np.abs(y - MOUTH_HEIGHT) / (lip_height + 1e-6)
    pout = across**0.5 * (np.where(lower, 4.5, 5.5) * _bump(up_lip - 0.55, 0.65))
    points[..., 2] += front * _relief(x, y, looks) + pout
    colours = _mix(_paint(x, y, front, looks), looks.lips, (1 - _step(up_lip, 0.8, 1.15)) * (across > 0))
    crease = front * _bump(y - MOUTH_HEIGHT, 1.5) * (1 - _step(np.abs(x) - looks.mouth_half_width, 0, 3))
    colours *= 1 - 0.6 * crease[..., None]

    past_hairline = y - _hairline(z, looks)
    strands = 1 + 0.12 * np.sin(np.arange(len(turn)) ** 2 + y / 25)
    colours = _mix(colours, looks.hair * strands[..., None], _step(past_hairline, -4, 4))
    points *= 1 + (0.085 * _step(past_hairline, 0, 18) * _step(y, -60, 40))[..., None]

    inside = slice(len(above), len(above) + 2 * len(LINING))
    depth, height, brightness = np.concatenate([LINING, LINING[::-1] * (1, -1, 1)]).T[..., None]
    points[inside, :, 2] -= depth * across[inside] ** 0.4
    points[inside, :, 1] += height * across[inside] ** 0.4
    colours[inside] = looks.lips * brightness[..., None]
    return sheet(points, colours, _mouth_shapes(x, y, z, lower, across))


def _relief(x: Floats, y: Floats, looks: Looks) -> Floats:
    """How far the nose, eye sockets, cheeks and chin stand out from the skull. The mouth curves round the teeth."""
    length, width = PchipInterpolator(NOSE[:, 0], NOSE[:, 1:])(np.clip(y, NOSE[0, 0], NOSE[-1, 0])).transpose(2, 0, 1)
    side = np.abs(x)
    return np.asarray(
        looks.nose * length * _bump(x, width)
        + 6 * _spot(side - 14, y + 41, 6, 6)
        - 8 * _spot(side - 30, y - 1, 19, 12)
        + 3 * _spot(side - 31, y, 11, 6)
        + 4 * _spot(side - 42, y + 26, 20, 18)
        + 4 * _spot(x, y + 103, 18, 10)
        - 8 * _step(side, 4, 30) * _bump(y - MOUTH_HEIGHT, 24)
    )


def _paint(x: Floats, y: Floats, front: Floats, looks: Looks) -> Floats:
    """Skin with its shadows, eyes and brows."""
    side = np.abs(x)
    eye = side - 31
    shadow = (
        0.34 * _spot(eye + 2, y - 3, 21, 11)
        + 0.70 * _spot(side - 9, y + 46, 5, 2.6)
        + 0.18 * _spot(x, y + 49, 18, 5)
        + 0.14 * _spot(side - 21 + 0.55 * (y + 44), y + 54, 4, 14)
        + 0.20 * _spot(x, y + 86, 18, 4.5)
    )
    colours: Floats = looks.skin * (1 - front * shadow)[..., None]
    almond = np.abs(y) / 5.2 + (eye / 14) ** 2
    layers = (
        (looks.hair, 1 - _step(np.abs(y - 1) / 6.5 + (eye / 16) ** 2, 0.8, 1.15)),
        ((215, 208, 202), 1 - _step(almond, 0.7, 1.0)),
        (looks.hair, (1 - _step(np.hypot(eye, y - 0.5), 5.2, 6.8)) * (almond < 1.1)),
        (looks.hair, 0.9 - 0.9 * _step(np.abs(y - 18 + (eye - 3) ** 2 / 110) / 4.5 + ((eye - 1) / 22) ** 4, 0.5, 1.2)),
    )
    for colour, cover in layers:
        colours = _mix(colours, colour, cover * front)
    return colours


def _hairline(z: Floats, looks: Looks) -> Floats:
    """The height at which hair starts: from the nape, over the ear and down the sideburn, to the forehead."""
    depths, edge = (-70, -28, -16, 0, 6, 16, 24, 40, 58), (-62, -44, 8, 10, -18, -18, 16, 38, looks.hairline)
    return np.asarray(np.interp(z, depths, edge))


def _mouth_shapes(x: Floats, y: Floats, z: Floats, lower: Array, across: Floats) -> Floats:
    """(controls, rows, columns, 3). `across` is 1 in the middle of the lips and 0 from their corners on."""
    rise = y - MOUTH_HEIGHT
    gap = across**0.75
    cheek = 1 - _step(rise, -20, 20)
    jaw = (cheek + (lower - cheek) * gap) * _step(z, 20, 75)
    near = 1 - _step(np.hypot(x / 55, rise / 26), 0.3, 1)
    near *= _step(z, 40, 70)
    lip = gap * (1 - _step(np.abs(rise), 6, 24))
    zero = np.zeros_like(x)
    shapes = {
        "jaw": tuple(jaw * step for step in JAW_DROP),
        "parting": (zero, lip * np.where(lower, -3.5, 3.0), zero),
        "rounding": (-0.42 * x * near, 0.12 * rise * near, 8.5 * near),
        "spreading": (0.2 * x * near, 2 * near * (1 - across), -near * (5 - 3 * across)),
        "tuck": (zero, lip * np.where(lower, 2.5 - 0.3 * rise, 1.8), lip * np.where(lower, -5.0, 0.5)),
        "tongue": (zero, zero, zero),
    }
    return np.stack([np.dstack(shapes[control]) for control in CONTROLS])


def _teeth(upper: bool) -> Mesh:
    angles = np.linspace(-1.2, 1.2, 37)
    heights = MOUTH_HEIGHT + np.array([[8], [-1.8]] if upper else [[-1.5], [-9]])
    points = np.dstack(
        np.broadcast_arrays(22 * np.sin(angles), heights, 63 + (26.5 if upper else 24.5) * np.cos(angles))
    )
    shade = np.cos(angles) * np.where(np.arange(len(angles)) % 4 == 2, 0.78, 1) * (1 if upper else 0.8)
    teeth = sheet(points, shade[:, None] * (235, 228, 210), STILL if upper else _moves(jaw=JAW_DROP, tuck=(0, 0, -7)))
    teeth.shapes[CONTROLS.index("rounding"), :, 6:] = -0.8 * teeth.rest[:, 6:]  # pursed lips shade them
    return teeth


def _tongue() -> Mesh:
    return _ellipsoid(
        (0, MOUTH_HEIGHT - 5, 64), (16, 4.5, 18), (165, 78, 84), _moves(jaw=0.8 * JAW_DROP, tongue=(0, 4.5, 13))
    )


def _neck(looks: Looks) -> Mesh:
    points = _slices(NECK, np.linspace(NECK[-1, 0], NECK[0, 0], 46), np.linspace(-np.pi, np.pi, 49))
    y, z = points[..., 1], points[..., 2]
    skin = looks.skin * (0.85 - 0.3 * _step(y + 0.4 * z, -135, -95))[..., None]
    return sheet(points, _mix(looks.shirt, skin, _step(y + 0.25 * z, -152, -147)), STILL)


def _ear(looks: Looks, side: int) -> Mesh:
    ear = _ellipsoid((side * 72, -16, -9), (8, 28, 15), looks.skin * (0.95, 0.88, 0.86))
    y, z = ear.rest[:, 1] + 16, ear.rest[:, 2] + 9
    hollow = 0.55 * _spot(y + 4, z - 4, 9, 6) + 0.25 * _bump(np.hypot(y / 28, z / 15) - 0.68, 0.12)
    ear.rest[:, 6:] *= 1 - hollow[:, None]
    return ear


def _ellipsoid(centre: ArrayLike, radii: ArrayLike, colour: ArrayLike, moves: Floats = STILL) -> Mesh:
    down, around = np.meshgrid(np.linspace(0.02, np.pi - 0.02, 17), np.linspace(-np.pi, np.pi, 25), indexing="ij")
    sphere = np.dstack([np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)])
    return sheet(sphere * np.asarray(radii) + np.asarray(centre), np.asarray(colour, float), moves)


def _slices(table: Floats, heights: Floats, angles: Floats) -> Floats:
    """(heights, angles, 3) points on a stack of ellipses. Angle 0 is the front."""
    width, front, back = PchipInterpolator(table[:, 0], table[:, 1:])(heights).T[..., None]
    depth = (front + back + (front - back) * np.cos(angles)) / 2
    return np.dstack(np.broadcast_arrays(width * np.sin(angles), heights[:, None], depth))


def _moves(**steps: ArrayLike) -> Floats:
    """The shapes of a part that moves as a whole."""
    return np.array([steps.get(control, (0, 0, 0)) for control in CONTROLS], float)[:, None, None]


def _mix(under: ArrayLike, over: ArrayLike, cover: ArrayLike) -> Floats:
    return np.asarray(under + np.subtract(over, under) * np.asarray(cover)[..., None])


def _step(value: Floats, start: float, end: float) -> Floats:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _bump(value: Floats, width: float | Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum((value / width) ** 2, 50)))


def _spot(x: Floats, y: Floats, width: float, height: float) -> Floats:
    return _bump(x, width) * _bump(y, height)
