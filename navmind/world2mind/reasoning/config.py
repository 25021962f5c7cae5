"""The settings of the reasoning loop, and of ``navmind ask``."""

from __future__ import annotations

from pydantic import Field

from navmind.core.config import OutFolder
from navmind.models.chat import ChatConfig
from navmind.world2mind.tree.config import SourceConfig

_TOKENS, _REASONING_TOKENS = 2048, 32768


class LoopConfig(ChatConfig):
    blind: bool = False
    """Show the model text only: no frames, and no images of maps."""
    frames: int = Field(default=32, ge=1, le=512)
    """The most frames shown, evenly spaced."""
    frame_width: int = Field(default=640, ge=32, le=4096)
    """Wider frames are scaled down to this."""
    max_rounds: int = Field(default=4, ge=1, le=32)
    """The most turns in which the model may call tools."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in each reply. By default 2048, or 32768 with --reasoning."""

    @property
    def token_limit(self) -> int:
        return self.max_tokens or (_REASONING_TOKENS if self.reasoning else _TOKENS)


class AskConfig(SourceConfig):
    question: str = Field(min_length=1, max_length=20_000)
    """What to ask about the place."""
    out: OutFolder
    """A folder for trace.json, and for any map that the model had drawn."""
    loop: LoopConfig = Field(default=LoopConfig(), title="model options")
