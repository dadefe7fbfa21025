"""The `open_webui` package that plugins import."""

import sys
from pathlib import Path

from app.services.container import Services


def install(services: Services) -> None:
    folder = str(Path(__file__).with_name("modules"))
    if folder not in sys.path:
        sys.path.insert(0, folder)
