"""The default model, outside the daemon."""

from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model.settings import ModelSettings


def load_encoder() -> Encoder:
    name = ModelSettings().name
    return Encoder(models.find(name) or models.download(name, lambda done, total: None))
