"""Coloured triangle meshes that change shape, and the rasteriser that draws them.

Lengths are millimetres. Seen from the front, x runs to the right, y up and z toward the viewer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from avsr.arrays import Floats, Ints, Pixels
from avsr.jit import kernel

AMBIENT = 0.42  # the share of the light that reaches every surface


@dataclass(frozen=True)
class Mesh:
    """A vertex is nine numbers: position, normal and RGB colour. It lies at `rest + weights · shapes`."""

    rest: Floats
    """(vertices, 9)"""
    shapes: Floats
    """(shapes, vertices, 9): what a weight of one adds."""
    triangles: Ints
    """(triangles, 3), anticlockwise from outside."""

    def split(self) -> tuple["Mesh", "Mesh"]:
        """The part that no shape changes, and the rest."""
        moves = np.abs(self.shapes).sum(axis=(0, 2))[self.triangles].sum(axis=1) > 0
        return self._keep(self.triangles[~moves], self.shapes[:0]), self._keep(self.triangles[moves], self.shapes)

    def _keep(self, triangles: Ints, shapes: Floats) -> "Mesh":
        used, renumbered = np.unique(triangles, return_inverse=True)
        return Mesh(self.rest[used], shapes.take(used, axis=1), renumbered.reshape(-1, 3).astype(np.int32))


def sheet(points: Floats, colours: Floats, moves: Floats) -> Mesh:
    """A surface through (rows, columns, 3) points, whose rows run down and columns right when seen from outside.

    `colours` broadcasts to the points, and `moves` to (shapes, rows, columns, 3).
    """
    index = np.arange(points.size // 3, dtype=np.int32).reshape(points.shape[:2])
    top_left, top_right, low_left, low_right = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.stack([top_left, low_left, top_right, top_right, low_left, low_right], axis=-1).reshape(-1, 3)

    def vertices(points: Floats) -> Floats:
        normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-9
        return np.dstack(np.broadcast_arrays(points, normals, colours)).reshape(-1, 9).astype(np.float32)

    rest = vertices(points)
    return Mesh(rest, np.stack([vertices(points + move) - rest for move in moves]), triangles)


def join(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh from several with the same shapes."""
    starts = np.cumsum([0, *(len(mesh.rest) for mesh in meshes[:-1])], dtype=np.int32)
    return Mesh(
        np.concatenate([mesh.rest for mesh in meshes]),
        np.concatenate([mesh.shapes for mesh in meshes], axis=1),
        np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
    )


def draw(mesh: Mesh, weights: Floats, projection: Floats, light: Floats, image: Pixels, depth: Floats) -> None:
    """Paint the mesh into an RGBA `image` wherever it is nearer than `depth`, and update that too.

    The (3, 4) `projection` takes a position to column, row and nearness. `light` points at the lamp.
    """
    _fill(_shade(mesh.rest, mesh.shapes, weights, projection, light), mesh.triangles, image, depth)


@kernel
def _shade(rest: Floats, shapes: Floats, weights: Floats, projection: Floats, light: Floats) -> Floats:
    """Column, row, nearness and lit colour of every vertex."""
    vertices = rest.copy()
    flat = vertices.reshape(-1)
    for shape in range(len(shapes)):
        weight, change = np.float32(weights[shape]), shapes[shape].reshape(-1)
        for i in range(len(flat)):
            flat[i] += weight * change[i]
    shaded = np.empty((len(vertices), 6), np.float32)
    for i in range(len(vertices)):
        facing = vertices[i, 3] * light[0] + vertices[i, 4] * light[1] + vertices[i, 5] * light[2]
        brightness = AMBIENT + (1 - AMBIENT) * max(facing, 0.0)
        for axis in range(3):
            shaded[i, axis] = projection[axis, 3]
            for term in range(3):
                shaded[i, axis] += projection[axis, term] * vertices[i, term]
            shaded[i, 3 + axis] = min(brightness * vertices[i, 6 + axis], 254.0)
    return shaded


@kernel
def _fill(shaded: Floats, triangles: Ints, image: Pixels, depth: Floats) -> None:
    """Gouraud shading of the triangles that face the camera."""
    height, width = depth.shape
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, ay, bx, by, cx, cy = shaded[a, 0], shaded[a, 1], shaded[b, 0], shaded[b, 1], shaded[c, 0], shaded[c, 1]
        area = (cx - ax) * (by - ay) - (bx - ax) * (cy - ay)
        if area < 1e-4:
            continue
        left, right = max(int(np.ceil(min(ax, bx, cx))), 0), min(int(max(ax, bx, cx)), width - 1)
        for row in range(max(int(np.ceil(min(ay, by, cy))), 0), min(int(max(ay, by, cy)), height - 1) + 1):
            for column in range(left, right + 1):
                x, y = np.float32(column), np.float32(row)
                of_b = ((cx - ax) * (y - ay) - (x - ax) * (cy - ay)) / area
                of_c = ((x - ax) * (by - ay) - (bx - ax) * (y - ay)) / area
                of_a = np.float32(1) - of_b - of_c
                if min(of_a, of_b, of_c) < -1e-4:
                    continue
                nearness = of_a * shaded[a, 2] + of_b * shaded[b, 2] + of_c * shaded[c, 2]
                if nearness > depth[row, column]:
                    depth[row, column] = nearness
                    for k in range(3, 6):
                        image[row, column, k - 3] = of_a * shaded[a, k] + of_b * shaded[b, k] + of_c * shaded[c, k]
