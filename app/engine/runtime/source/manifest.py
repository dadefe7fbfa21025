"""Reads a plugin's frontmatter, the `key: value` lines of its docstring, for saving, importing and installing."""

import difflib
import io
import re
import tokenize

from msgspec import Struct

OPEN_WEBUI_VERSION = "0.12.4"

_ENTRY = re.compile(r"\s*([\w-]+)\s*[:\uff1a](.*)")
_QUOTES = re.compile(r"\A[a-zA-Z]*(\"\"\"|'''|\"|')(.*)\1\Z", re.S)
_REQUIREMENTS_ELSEWHERE = {
    "requires",
    "dependencies",
    "requisitos",
    "requisiti",
    "exigences",
    "anforderungen",
    "требования",
    "依赖",
    "依賴",
    "要求",
    "要件",
}


class Manifest(Struct, frozen=True):
    values: dict[str, str] = {}
    warnings: list[str] = []


def read_manifest(source: str) -> Manifest:
    """Needs no valid Python below the docstring, so it also serves a source that is still being typed."""
    lines = _docstring(source.removeprefix("\ufeff")).split("\n")
    entries = (_ENTRY.fullmatch(line) for line in lines)
    values = {entry[1]: entry[2].strip() for entry in entries if entry}
    warnings = [
        f"The frontmatter key “{key}” is not read. Write “requirements” to have packages installed."
        for key in values
        if _meant_requirements(key)
    ]
    if any(line.strip() == "---" for line in lines) and "requirements" in values and not values["requirements"]:
        warnings.append("The frontmatter is not YAML: write “requirements: a, b” on one line, without “---”.")
    elif not values and re.match(r"\W*^(# *)?---\s*$", source, re.M):
        warnings.append("A “---” block is not read. Frontmatter goes in the docstring, one “key: value” a line.")
    wanted = values.get("required_open_webui_version", "")
    if _numbers(wanted) > _numbers(OPEN_WEBUI_VERSION):
        warnings.append(f"It asks for Open WebUI {wanted}; Penstock follows {OPEN_WEBUI_VERSION}.")
    return Manifest(values, warnings)


def _docstring(source: str) -> str:
    try:
        for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
            if token.type not in (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE, tokenize.INDENT):
                return _QUOTES.sub(r"\2", token.string) if token.type == tokenize.STRING else ""
    except (tokenize.TokenError, SyntaxError, UnicodeError):
        pass  # The loader reports this, with its line.
    return ""


def _meant_requirements(key: str) -> bool:
    close = difflib.get_close_matches(key.lower(), ["requirements"], cutoff=0.8)
    return key != "requirements" and (bool(close) or key.lower() in _REQUIREMENTS_ELSEWHERE)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
