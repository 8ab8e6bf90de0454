"""Read a source as the readers give it, before any column is typed."""

from pathlib import Path
from types import SimpleNamespace

from reportgen.data.readers.sources import read_sources


def read_raw(declared, frame=None, select=None):
    wanted = SimpleNamespace(select=select or (lambda header, _: header), target=declared.target, landmark=None)
    return read_sources(declared, Path(), frame, wanted)[0]
