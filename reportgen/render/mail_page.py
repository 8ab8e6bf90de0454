"""Finish the summary's HTML for mail programs. Outlook needs inline styles, and each image's size."""

import io
import re
from collections.abc import Mapping

import css_inline
from PIL import Image

# CSS pixels for each inch of a drawing. It is above 96, since a screen needs larger type than paper.
PIXELS_PER_INCH = 120


def _size(png: bytes) -> str:
    with Image.open(io.BytesIO(png)) as image:
        width, height = (round(side * PIXELS_PER_INCH / image.info["dpi"][0]) for side in image.size)
    return f'width="{width}" height="{height}"'


def for_mail_programs(html: str, images: Mapping[str, bytes]) -> str:
    """The HTML refers to each image as cid:NAME."""
    sized = re.sub(r'<img src="cid:([^"]+)"', lambda found: f"{found[0]} {_size(images[found[1]])}", html)
    return css_inline.inline(sized, link_tags="remove", css_to_attributes=True)
