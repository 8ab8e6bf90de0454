"""Bring a logo into RGB: the PDF/A files declare sRGB, and may hold no CMYK image."""

import base64
import io
import re

from PIL import Image, ImageCms, ImageOps

from reportgen.errors import InputError

_JPEG_START = b"\xff\xd8"
_JPEG_IN_SVG = re.compile(rb"(?<=;base64,)/9j/(?:[\w+/=\s]|&#\w+;)+")


def _jpeg_in_rgb(data: bytes) -> bytes:
    with Image.open(io.BytesIO(data)) as image:
        if image.mode != "CMYK":
            return data
        upright = ImageOps.exif_transpose(image)
    if profile := upright.info.get("icc_profile"):
        rgb = ImageCms.profileToProfile(upright, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
    else:
        rgb = upright.convert("RGB")
    assert rgb
    rgb.save(output := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return output.getvalue()


def _embedded_in_rgb(found: re.Match[bytes]) -> bytes:
    return base64.b64encode(_jpeg_in_rgb(base64.b64decode(re.sub(rb"&#\w+;", b"", found[0]))))


def in_rgb(logo: str) -> str:
    """`logo` is a data URL."""
    kind, encoded = logo.split(",")
    data = base64.b64decode(encoded)
    try:
        data = _jpeg_in_rgb(data) if data.startswith(_JPEG_START) else _JPEG_IN_SVG.sub(_embedded_in_rgb, data)
    except (OSError, ValueError, ImageCms.PyCMSError) as error:
        raise InputError(f"report.logo is damaged: {error}.", for_mail="report.logo is damaged.") from None
    return f"{kind},{base64.b64encode(data).decode()}"
