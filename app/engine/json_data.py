"""Turns whatever plugins and providers hand over into JSON's types, and into text that can be stored."""

import json
import os
import random
import uuid
from typing import Any

import msgspec
import pydantic_core
from pydantic import SecretBytes, SecretStr

Json = dict[str, Any]
# Such as half a surrogate pair, which a token can end in, or None as a key. Python's slower module takes those.
_REFUSED_BY_MSGSPEC = (msgspec.MsgspecError, ValueError, TypeError, RecursionError)
_chance = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_chance.seed)


def new_label() -> str:
    """32 hex digits that need not be secret. `uuid4` asks the system, and under load then waits for the interpreter."""
    return _chance.randbytes(16).hex()


def new_message_id() -> str:
    return str(uuid.UUID(new_label(), version=4))


def to_json(value: object, **options: Any) -> str:
    """JSON for anything that a plugin may hand over: models, dates and sets included."""
    return json.dumps(value, default=_jsonable, **options) if options else _encode(value)


def to_json_bytes(value: object) -> bytes:
    """For each chunk of a stream: ten times quicker than `to_json`, and with null for NaN and infinity."""
    try:
        return _encode_quickly(value)
    except _REFUSED_BY_MSGSPEC:
        return to_strict_json(value).encode()


def from_json(data: bytes | str) -> Any:
    try:
        return _decode_quickly(data)
    except _REFUSED_BY_MSGSPEC:
        return json.loads(data if isinstance(data, str) else data.decode(errors="replace"), strict=False)


def to_strict_json(value: object) -> str:
    """With null for NaN and infinity, which PostgreSQL and browsers refuse."""
    try:
        return _encode_strictly(value)
    except ValueError:
        return to_json(plain_copy(value))


def plain_copy(value: Any) -> Any:
    """A deep copy made of JSON's types alone. NaN and infinity become None."""
    try:
        return _decode_quickly(_encode_quickly(value))
    except _REFUSED_BY_MSGSPEC:
        return _decode(to_json(value))


def storable(text: str) -> str:
    """Join surrogate pairs that a stream split, and replace lone ones, which neither UTF-8 nor a database takes."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _jsonable(value: object) -> object:
    if isinstance(value, SecretStr | SecretBytes):
        return str(value)
    return pydantic_core.to_jsonable_python(value, serialize_unknown=True, bytes_mode="base64")


_encode = json.JSONEncoder(default=_jsonable).encode
_encode_strictly = json.JSONEncoder(default=_jsonable, allow_nan=False).encode
_encode_quickly, _decode_quickly = msgspec.json.Encoder(enc_hook=_jsonable).encode, msgspec.json.Decoder().decode
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode
