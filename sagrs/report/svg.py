"""Matplotlib's SVG, made smaller without changing how it looks."""

import re

TAG = re.compile(r"<[a-z][^>]*>")  # users' text lies between tags, with its own < and > escaped
UNUSED = re.compile(r"(?s)<metadata>.*?</metadata>|(?<=>)\s*\n\s*(?=<)")
GROUP_NAME = re.compile(r'(?<=^<g) id="\w+"')
FINE_DIGITS = re.compile(r"(?<=\d\.\d\d)\d+")  # past a hundredth of a point
STYLE = re.compile(r'style="([^"]*)"')


def minified(svg: str) -> str:
    """The picture without indents, groups' names and fine digits, and with each style once."""
    classes: dict[str, str] = {}

    def as_class(style: re.Match[str]) -> str:
        name = classes.setdefault(style[1], f"s{len(classes)}")
        return f'class="{name}"'

    def shortened(tag: re.Match[str]) -> str:
        text = FINE_DIGITS.sub("", GROUP_NAME.sub("", " ".join(tag[0].split())))
        return STYLE.sub(as_class, text)

    svg = TAG.sub(shortened, UNUSED.sub("", svg))
    sheet = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    return svg.replace("</style>", f"{sheet}</style>", 1)
