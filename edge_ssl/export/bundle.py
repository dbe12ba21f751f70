"""`deploy`: a folder that installs a model as a service on a Raspberry Pi."""

import hashlib
import io
import zipfile
from base64 import urlsafe_b64encode
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from edge_ssl.model import find_model, read_streaming
from edge_ssl.version import __version__

_PACKAGES = ("edge_ssl", "firmware_sim")


def running_wheel() -> tuple[str, bytes]:
    """The code that is running, packed again. It needs no source folder and no network."""
    info, installed = f"edge_ssl-{__version__}.dist-info", distribution("edge-ssl")
    members = {}
    for package in _PACKAGES:
        folder = Path(str(files(package)))
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                members[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        members[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    record = ""
    for name, content in members.items():
        digest = urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(content)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in members.items():
            wheel.writestr(name, content)
    return f"edge_ssl-{__version__}-py3-none-any.whl", packed.getvalue()


def bundle(model: str) -> dict[str, bytes]:
    """Each file's name and content."""
    read_streaming(model)
    templates = (files("edge_ssl.export") / "templates/pi").iterdir()
    contents = {template.name: template.read_bytes() for template in templates}
    return contents | dict([running_wheel(), ("model.edgessl", find_model(model).read_bytes())])
