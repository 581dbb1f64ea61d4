"""Takes a result out of its wrapper, so that a policy's `secret` and `vouches` name the tool's own fields.

The tool's own data is given as JSON. Whatever stands beside it follows in the same list as strings, where the gate
looks for secrets, but where no field can vouch for anything. `adapters/cases.json` has a case for each shape.
"""

import base64
from contextlib import suppress
from typing import Any

from ._result import Reader, Returned, as_text, has_repeated_key, is_strict, parsed_or_text, strict_or_text

_BLOCK_TYPES = ("text", "image", "audio", "resource", "resource_link")
# Members of an MCP result that are for the client, and not for the model.
_RESULT_METADATA = {"isError", "resultType", "_meta", "ttlMs", "cacheScope"}
# All that a text block, or a resource's text, has.
_TEXT_MEMBERS = {"type", "text", "annotations", "_meta", "uri", "mimeType", "name", "title"}
# Where MCP, LangChain and OpenAI give a file's bytes.
_ENCODED_MEMBERS = ("blob", "base64", "file_data")


class Parts:
    """The pieces of one result."""

    def __init__(self) -> None:
        self.reader = Reader()
        self._data: list[object] = []
        self._beside: list[str] = []
        self._items: list[object] = []

    def add(self, value: object) -> None:
        """A value with no wrapper, unless it is an object of the `mcp` package."""
        if _is_mcp(value) or (isinstance(value, list) and value and all(map(_is_mcp, value))):
            self.add_mcp([_dumped(block) for block in value] if isinstance(value, list) else _dumped(value))
        else:
            self._data.append(strict_or_text(self.reader.read(value)))

    def add_item(self, value: object) -> None:
        """One of a generator's items, which are a list however many there are."""
        if (json := self.reader.read(value)) is not None:
            self._items.append(json)

    def add_error(self, error: BaseException) -> None:
        self.add_beside(type(error).__name__)
        with suppress(Exception):
            self.add_beside(str(error))

    def add_beside(self, value: object) -> None:
        json = self.reader.read(value)
        self._beside.append(json if isinstance(json, str) else as_text(json))

    def add_block(self, block: object) -> None:
        """One block of content, with its text under `text` as in MCP."""
        self.add_mcp({"content": [block]})

    def add_encoded(self, encoded: str) -> None:
        """A file's bytes, in base64 or in a data URL, if they are text."""
        with suppress(ValueError):
            self._beside.append(base64.b64decode(encoded.rpartition(",")[2], validate=True).decode())

    def add_unseen(self, value: object) -> None:
        """Data that the model is not shown, so that it does no harm if some cannot be read."""
        if (json := Reader().read(value)) is not None:
            self._data.append(strict_or_text(json))

    def add_mcp(self, value: object) -> None:
        """An MCP result, or the part of one that a framework passes on: its blocks, or its data as a string."""
        match json := self.reader.read(value):
            case dict() if has_repeated_key(json):
                self.reader.unread = True
                self._data.append(as_text(json))
            case dict():
                self._add_result(json)
            case list() if all(isinstance(block, dict) and block.get("type") in _BLOCK_TYPES for block in json):
                self._add_blocks([self._block(block) for block in json])
            case _:
                self._add_data(strict_or_text(json))

    def returned(self) -> Returned:
        result: object
        if len(self._data) == 1 and not self._beside and not self._items:
            result = self._data[0]
        else:
            # The gate reads a string as the tool's data only when it is the whole result.
            data = (parsed_or_text(data) if isinstance(data, str) else data for data in self._data)
            result = [*map(strict_or_text, self._items), *data, *dict.fromkeys(self._beside)]
        if result is None and not self.reader.unread:
            # A null would count as a result that was left out.
            result = "null"
        return Returned(result, self.reader.unread)

    def _add_result(self, members: dict[str, Any]) -> None:
        name = next((name for name in ("content", "contents") if isinstance(members.get(name), list)), None)
        structured = members.get("structuredContent")
        if name is None and structured is None:
            self._add_texts_within(members)
            self._add_data(strict_or_text(members))
            return
        blocks = [self._block(block) for block in members[name]] if name else []
        if structured is None:
            self._add_blocks(blocks)
        else:
            self._add_structured(strict_or_text(structured), blocks)
        if others := members.keys() - _RESULT_METADATA - {name, "structuredContent"}:
            self._beside.append(as_text({key: value for key, value in members.items() if key in others}))

    def _block(self, block: object) -> object:
        """A block that is only text becomes a string."""
        if not is_strict(block):
            self.reader.unread = True
            return as_text(block)
        if isinstance(block, dict) and isinstance(block.get("text"), str) and block.keys() <= _TEXT_MEMBERS:
            return block["text"]
        return block

    def _add_blocks(self, blocks: list[object]) -> None:
        for block in blocks:
            if isinstance(block, str):
                self._add_data(block)
            else:
                self._add_texts_within(block)
                self._data.append(block)

    def _add_structured(self, structured: object, blocks: list[object]) -> None:
        # A Python tool typed `-> str` gives its text both ways, and its fields are those of the text.
        if (text := _wrapped_text(structured)) is not None and blocks == [text]:
            self._data += [structured, text] if _looks_like_json(text) else [structured]
            return
        for block in blocks:
            if not isinstance(block, str):
                self._beside.append(as_text(block))
                self._add_texts_within(block)
            elif as_text(parsed_or_text(block)) != as_text(structured):
                self._beside.append(block)
        self._add_data(structured)

    def _add_data(self, data: object) -> None:
        may_be_wrapper = isinstance(data, str) and data.lstrip("{ \t\r\n").startswith('"result"')
        text = _wrapped_text(parsed_or_text(str(data)) if may_be_wrapper else data)
        if text is not None and _looks_like_json(text):
            self._beside.append(text)
        self._data.append(data)

    def _add_texts_within(self, json: object) -> None:
        """Such as an embedded resource's, which an outsider may have written."""
        members = json.items() if isinstance(json, dict) else enumerate(json) if isinstance(json, list) else ()
        for key, value in members:
            if key == "text" and isinstance(value, str) and _looks_like_json(value):
                self._beside.append(value)
            elif key in _ENCODED_MEMBERS and isinstance(value, str):
                self.add_encoded(value)
            else:
                self._add_texts_within(value)


def _is_mcp(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in ("mcp", "mcp_types") and hasattr(value, "model_dump")


def _dumped(model: Any) -> object:
    """As it was on the wire."""
    try:
        return model.model_dump(by_alias=True, exclude_none=True, warnings=False)
    except ValueError:
        return model


def _wrapped_text(json: object) -> str | None:
    match json:
        case {"result": str(text), **others} if not others:
            return text
    return None


def _looks_like_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))
