"""The start of a navmesh file, for tests that read its agent without Habitat."""

import struct


def navmesh_headers(agent, version=2):
    """The set's header, Habitat's settings (from version 2 on), and the first tile's two headers."""
    settings = bytes(56 if version > 1 else 0)
    tile = b"VAND" + bytes(56) + struct.pack("<3f", agent.height_m, agent.radius_m, agent.climb_m) + bytes(28)
    return b"TESM" + struct.pack("<2i", version, 1) + bytes(28) + settings + bytes(8) + tile
