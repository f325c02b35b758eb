"""Puts a streamed response back together. An address split over two chunks is still one."""

import re
from base64 import b64decode
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from evalstream.evaluators.answer.blocks import (
    as_list,
    as_object,
    foreign,
    kind_of,
    names,
    text_of,
    thoughts_in,
)
from evalstream.evaluators.answer.frameworks import deserialised
from evalstream.evaluators.answer.logged import logged_value
from evalstream.evaluators.answer.messages import body_of, finish_reason_of, reasoning_of, role_of
from evalstream.evaluators.answer.signatures import are_alike
from evalstream.evaluators.text.jsontext import Json, first, is_missing, unwrap

_ABOUT_RESPONSE = ("id", "created", "model", "error")
_ABOUT_GEMINI = names("usageMetadata usage_metadata modelVersion model_version")
_LAST_EVENTS = names("response.completed response.incomplete response.failed response.done")
# Streams whose chunks hold one string: its key, and keys of which one proves the shape.
_PLAIN_CHUNKS = (
    ("response", names("done")),  # Ollama
    ("generation", names("generation_token_count")),  # Llama on Bedrock
    ("outputText", names("completionReason totalOutputTextTokenCount")),  # Titan
    ("completion", names("stop_reason")),  # Anthropic's first API
    ("text", names("is_finished")),  # Cohere on Bedrock
)
# Events with a piece under `delta` or `text`, by the end of their name.
_PIECES = re.compile(
    r"(?:(?P<reasoning>(?:reasoning|thinking)(?:_summary)?(?:_text|_message)?)"
    r"|(?P<refusal>refusal)|(?P<call>arguments|call_input)|text|text_message|transcript|message.output)"
    r"(?:[._-]delta|_content|-generation)$"
)
_DELTA_KEYS = names("content refusal tool_calls function_call reasoning reasoning_content audio")
_WHOLE_CALLS = names("tool-call tool-input-available")
_TEXT_DELTA_KEYS = names("role content")
_NAME_KEYS = ("type", "event_type", "event_kind")


def assemble(chunks: list[Any]) -> Json | None:
    """The response that a list of stream events adds up to. None for any other list."""
    match chunks:
        case [{"role": "assistant"}, *rest] if rest and all(map(_is_bare_delta, rest)):
            chunks = [{"choices": [{"delta": delta}]} for delta in chunks]
        case [{"role": str()} as head, *_] if role_of(head):  # messages, as most lists are
            return None
        case [dict(head), _, *_] if _are_rows(chunks) and assemble([head]) is None:
            return None  # the other rows would prove no more, and trying each is slow
    stream = _Stream()
    try:
        for chunk in chunks:
            stream.add(_unwrapped(chunk))
        return stream.response()
    except (AttributeError, KeyError, TypeError, ValueError):
        return None  # not a stream after all, so it is read as any other list


def _are_rows(items: list[Any]) -> bool:
    """Of a table, with no key whose value could make just one of them a chunk."""
    return items[0].keys().isdisjoint((*_NAME_KEYS, "object", "event")) and are_alike(items)


def _is_bare_delta(item: Any) -> bool:
    return isinstance(item, dict) and not foreign(item, _DELTA_KEYS)


def _from_bytes(logged: str) -> Any:
    """Bedrock sends bytes, which are logged as text, as their `repr` or in base64."""
    if logged.startswith(("b'", 'b"')):
        logged = logged_value(f"[{logged}]")[0].encode("latin-1").decode(errors="replace")
    elif logged.startswith("eyJ"):
        logged = b64decode(logged).decode()
    value = unwrap(logged)
    # An agent sends the text itself.
    return {"type": "text-delta", "delta": value} if isinstance(value, str) else value


def _unwrapped(chunk: Any) -> Any:
    match chunk := unwrap(chunk):
        case {"chunk": {"bytes": str(body)}}:
            return _from_bytes(body)
        case {"delta": dict(), "finish_reason": _}:  # a choice without its chunk
            return {"choices": [chunk]}
        case {"delta": str(piece), "additional_kwargs": _}:  # LlamaIndex
            return {"type": "text-delta", "delta": piece}
        case {"outputs": [{"text": piece, "stop_reason": reason}]}:  # Mistral on Bedrock
            return {"completion": piece, "stop_reason": reason}
        case {"data": {"choices": _} as inner}:  # Mistral
            return inner
        case {"event": "on_chat_model_stream", "data": {"chunk": inner}}:  # LangChain's events
            return deserialised(inner)
        case {"event": str(name), "data": _} if name.startswith("on_"):
            return {"type": name}
        case [inner, {"langgraph_node": _}]:
            return deserialised(inner)
    match chunk := deserialised(chunk):
        case {"text": _, "message": dict(message)}:  # LangChain's `ChatGenerationChunk`
            return deserialised(message)
    return chunk


@dataclass(slots=True)
class _Block:
    fields: Json
    pieces: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def whole(self) -> Json:
        return self.fields | {key: "".join(pieces) for key, pieces in self.pieces.items()}


class _Choice:
    """One message in the making. Each of its blocks has a key, under which its pieces come."""

    def __init__(self) -> None:
        self.blocks: list[_Block] = []
        self.open: dict[Any, _Block] = {}
        self.finish_reason: Any = None

    def start(self, key: Any, fields: Json) -> _Block:
        block = self.open[key] = _Block(dict(fields))
        self.blocks.append(block)
        return block

    def write(self, kind: str, piece: Any, key: Any = None) -> None:
        if not is_missing(piece):
            block = self.open.get((kind, key)) or self.start((kind, key), {"type": kind})
            block.pieces["text"].append(piece)

    def forget(self, kind: str | None) -> None:
        if block := self.open.pop((kind, None), None):
            block.pieces.clear()
            block.fields.clear()

    def write_call(self, key: Any, call: Json) -> None:
        function = as_object(call.get("function")) or call
        call_id, name = first(call, "call_id", "toolUseId", "id"), function.get("name")
        arguments = first(function, "arguments", "args", "input")
        block = self.open.get(("call", key))
        # Some servers give every call the same index, or none.
        is_new_id = block and call_id and call_id != block.fields["id"]
        if block is None or (name and (is_new_id or "input" in block.fields)):
            block = self.start(("call", key), {"type": "tool_call", "id": call_id})
        if name and block.pieces["name"] != [name]:
            block.pieces["name"].append(name)
        if not isinstance(arguments, str | None):
            block.fields["input"] = arguments
        elif arguments:
            block.pieces["arguments"].append(arguments)

    def write_part(self, part: Any, key: Any = None) -> None:
        kind = "text" if isinstance(part, str) else kind_of(part)
        if kind == "text":
            self.write("text", part if isinstance(part, str) else text_of(part), key)
        elif kind == "reasoning" or isinstance(part.get("thinking"), str):
            self.write("reasoning", "".join(thoughts_in(part)), key)
        elif any(part.values()):
            self.start(None, part)

    def write_message(self, delta: Json, call_key: Any = None) -> None:
        """A piece of a message, in the shape of a whole one."""
        text = delta.get("content")
        if text and type(text) is str and not foreign(delta, _TEXT_DELTA_KEYS):  # as most are
            self.write("text", text)
            return
        delta = as_object(delta.get("additional_kwargs")) | delta
        # LangChain also tries to parse each piece of a call, and repeats it as a block.
        pieces = delta.get("tool_call_chunks")
        body = body_of(delta)
        for part in [body] if isinstance(body, str) else as_list(body):
            if not pieces or isinstance(part, str) or kind_of(part) in ("text", "reasoning"):
                self.write_part(part)
        self.write("text", as_object(delta.get("audio")).get("transcript"))
        self.write("refusal", delta.get("refusal") or None)
        self.write("reasoning", "".join(reasoning_of(delta)) or None)
        calls = pieces or first(delta, "tool_calls", "toolCalls") or delta.get("function_call")
        for call in as_list(calls):
            self.write_call(call.get("index", call_key), call)
        self.finish(as_object(delta.get("response_metadata")))

    def finish(self, holder: Json) -> None:
        reason = finish_reason_of(holder)
        # A filter that runs beside the stream can have the last word.
        if not self.finish_reason or reason in ("content_filter", "guardrail_intervened"):
            self.finish_reason = reason

    def whole(self) -> Json:
        message = {"role": "assistant", "parts": [block.whole() for block in self.blocks]}
        return {"message": message, "finish_reason": self.finish_reason}


class _Stream:
    def __init__(self) -> None:
        self.choices: dict[int, _Choice] = defaultdict(_Choice)
        self.about: Json = {}
        self.is_proven = False  # by a chunk that only a stream has
        self.last_word: Json | None = None  # the whole response, which some streams end with
        self.unknown: list[Any] = []

    def add(self, chunk: Any) -> None:
        readers = (self.openai, self.gemini, self.bedrock, self.message, self.plain, self.event)
        if isinstance(chunk, dict) and any(read(chunk) for read in readers):
            self.note(chunk)
        else:
            self.unknown.append(chunk)

    def note(self, holder: Json) -> None:
        """The first chunk may lack the id, and only the last has all of the usage."""
        self.about |= {key: holder[key] for key in _ABOUT_RESPONSE if holder.get(key)}
        if usage := as_object(holder.get("usage")):
            counted = {key: tokens for key, tokens in usage.items() if tokens is not None}
            self.about["usage"] = self.about.get("usage", {}) | counted

    def response(self) -> Json | None:
        # Some servers end with a response that does not repeat the output.
        if self.last_word and (self.last_word.get("output") or not self.choices[0].blocks):
            return {"object": "response"} | self.last_word
        if not self.is_proven:
            return None
        for chunk in self.unknown:
            self.note(as_object(chunk))  # it may be an error
            self.choices[0].start(None, {"unknown": chunk})
        choices = [self.choices[index].whole() for index in sorted(self.choices)]
        return self.about | {"object": "chat.completion", "choices": choices}

    def openai(self, chunk: Json) -> bool:
        named = chunk.get("object")
        pieces = chunk.get("choices")
        if named == "chat.completion.chunk":
            self.is_proven = True
        elif not isinstance(pieces, list) or any(
            "message" in piece and "delta" not in piece for piece in pieces
        ):
            return False
        for piece in as_list(pieces):
            self.is_proven |= isinstance(piece.get("delta"), dict) or named == "text_completion"
            choice = self.choices[piece.get("index") or 0]
            choice.write_message(as_object(piece.get("delta")) or {"content": piece.get("text")})
            choice.finish(piece)
        return True

    def gemini(self, chunk: Json) -> bool:
        is_geminis = not _ABOUT_GEMINI.isdisjoint(chunk) and "content" not in chunk
        feedback = as_object(first(chunk, "promptFeedback", "prompt_feedback"))
        if first(feedback, "blockReason", "block_reason"):
            self.is_proven, self.choices[0].finish_reason = True, "content_filter"
        for candidate in as_list(chunk.get("candidates")):
            content = as_object(candidate.get("content"))
            if not (is_geminis or finish_reason_of(candidate) or content.get("role") == "model"):
                return False
            is_geminis = self.is_proven = True
            choice = self.choices[candidate.get("index") or 0]
            choice.write_message(content)
            choice.finish(candidate)
        return is_geminis or bool(feedback)

    def bedrock(self, chunk: Json) -> bool:
        match chunk:
            case {"contentBlockStart": {"start": dict(start)} as event}:
                if call := start.get("toolUse"):
                    self.choices[0].write_call(event.get("contentBlockIndex"), call)
            case {"contentBlockDelta": {"delta": dict(delta)} as event}:
                if call := delta.get("toolUse"):
                    self.choices[0].write_call(event.get("contentBlockIndex"), call)
                elif kind_of(delta) in ("text", "reasoning"):
                    self.choices[0].write_part(delta)
            case {"messageStop": dict(stop)}:
                self.choices[0].finish(stop)
            case {"metadata": {"usage": _} | {"trace": _} as about} if self.is_proven:
                stop = {"stopReason": self.choices[0].finish_reason}
                self.choices[0].finish_reason = finish_reason_of(about | stop)
                self.note(about)
            case _:
                return "messageStart" in chunk or "contentBlockStop" in chunk
        self.is_proven = True
        return True

    def message(self, chunk: Json) -> bool:
        """Streams whose chunks look like whole messages."""
        match chunk:
            case {"type": "AIMessageChunk"}:
                message = chunk
            case {"message": dict(message), "done": bool()}:  # Ollama
                pass
            case {"content": {"role": "model"} as message, "partial": True}:  # Google ADK
                pass
            case {"content": {"role": "model"} as message} if self.is_proven:
                # ADK follows the pieces of a text with all of it.
                for part in message.get("parts") or ():
                    self.choices[0].forget(kind_of(part))
            case {"type": "tool", "tool_call_id": _}:  # between a graph's model calls
                if self.choices:
                    self.choices[0].open.clear()
                return True
            case _:
                return False
        self.is_proven = True
        self.choices[0].write_message(message)
        self.choices[0].finish(chunk)
        return True

    def plain(self, chunk: Json) -> bool:
        text = next(
            (chunk[key] for key, proof in _PLAIN_CHUNKS if key in chunk and proof & chunk.keys()),
            None,
        )
        match chunk:
            case {"token": {"text": str(piece), "special": bool(is_special)}}:  # Hugging Face
                text = "" if is_special else piece
            case {"done": _} if "model" not in chunk:
                return False
        if not isinstance(text, str):
            return False
        self.is_proven = True
        self.choices[0].write_message({"content": text, "thinking": chunk.get("thinking")})
        self.choices[0].finish(chunk)
        return True

    def event(self, event: Json) -> bool:
        """Streams of named events. Those that only mark a start or an end are passed over."""
        name = first(event, *_NAME_KEYS)
        if not isinstance(name, str):
            return False
        if name in _LAST_EVENTS:
            self.last_word = dict(event["response"])
            self.choices[0].finish({"finish_reason": self.last_word.get("status")})
        elif self.named_piece(name.lower(), event) or self.block_event(name, event):
            self.is_proven = True
        elif self.is_proven:
            delta = as_object(event.get("delta"))
            self.choices[0].finish(delta | event)
            if name.endswith("delta") and not (delta or name.endswith(("audio.delta", "-delta"))):
                self.unknown.append(event.get("delta"))
        return True

    def named_piece(self, name: str, event: Json) -> bool:
        """OpenAI's Responses and Realtime APIs, the AI SDK, AG-UI and Cohere's first API."""
        key = first(event, "output_index", "item_id", "id", "messageId")
        piece = first(event, "delta", "textDelta", "text", "content")
        if isinstance(piece, str) and (found := _PIECES.search(name)):
            if found["call"]:
                self.choices[0].write_call(key, {"arguments": piece})
            else:
                self.choices[0].write(found.lastgroup or "text", piece, key)
        elif name == "response.output_item.added" and kind_of(event["item"]) == "call":
            item = event["item"]
            if "name" in item:
                self.choices[0].write_call(key, item)
            else:
                self.choices[0].start(None, item)
        elif name in _WHOLE_CALLS:
            self.choices[0].start(None, event | {"type": "tool-call"})
            return self.is_proven  # alone, it is a block like any other
        else:
            return name in ("response.created", "start-step", "stream-start")
        return True

    def block_event(self, name: str, event: Json) -> bool:
        """Anthropic, Cohere, Gemini's Interactions API and Pydantic AI."""
        index, delta = event.get("index"), as_object(event.get("delta"))
        if name == "message_start":
            self.note(as_object(event.get("message")))
        elif name in ("content_block_start", "part_start", "step.start"):
            block = first(event, "content_block", "part", "step")
            if kind_of(block) == "call":
                # Its arguments are `{}` until the pieces come.
                self.choices[0].write_call(index, {"name": block.get("tool_name")} | block)
            elif kind_of(block):
                self.choices[0].write_part(block, index)
        elif name in ("content_block_delta", "part_delta", "step.delta", "content.delta"):
            self.block_delta(index, delta)
        elif isinstance(delta.get("message"), dict):
            self.choices[0].write_message(delta["message"], index)
        else:
            return False
        return True

    def block_delta(self, index: Any, delta: Json) -> None:
        choice, named = self.choices[0], str(first(delta, "type", "part_delta_kind"))
        if (arguments := first(delta, "partial_json", "args_delta", "arguments")) is not None:
            choice.write_call(index, {"arguments": arguments})
        elif named.startswith(("thinking", "thought", "compaction")):
            thoughts = thoughts_in([delta, delta.get("content_delta")])
            choice.write("reasoning", "".join(thoughts), index)
        elif named == "citations_delta":
            choice.write("text", "", index)
            choice.open["text", index].fields["citations"] = True
        else:
            choice.write("text", first(delta, "text", "content_delta"), index)
