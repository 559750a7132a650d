"""The rating page's server, for browsers on this machine only."""

import logging
import os
import socket
import threading
from contextlib import suppress
from zlib import crc32

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from sagrs.errors import InputError, SagrsError
from sagrs.recommend.app.controller import ConflictError, Controller, Window
from sagrs.recommend.importing import read_own_ratings
from sagrs.recommend.importing.sites import MAX_EXPORT_BYTES
from sagrs.recommend.web.state import Json, import_report, item_json, setup, state

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(20_000, 30_000)  # below those that systems hand out as free
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def open_server(controller: Controller, port: int | None = None, top: int = 10) -> BaseWSGIServer:
    """A server that is listening on loopback; call its `serve_forever`.

    Port 0 is any free one. By default, the same ratings get the same port whenever it is free, so
    that an open page finds the server again after a restart.
    """
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    if port is None:
        path = controller.store.path
        name = os.fsencode(path.resolve() if path else controller.dataset.name)
        with suppress(InputError):
            return open_server(controller, _USUAL_PORTS[crc32(name) % len(_USUAL_PORTS)], top)
        port = 0
    try:
        with socket.create_server((LOOPBACK, port)) as listener:
            app = create_app(controller, top, fixed_port=port != 0)
            return make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None


def create_app(controller: Controller, top: int = 10, fixed_port: bool = False) -> Flask:
    """The page and its API. It lists `top` items. A `fixed_port` is kept by a restart."""
    app = Flask(__name__)
    # Naming the hosts defeats a site that points its own name at this machine.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MAX_EXPORT_BYTES)
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(SagrsError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    lock, fixed = threading.Lock(), setup(controller) | {"fixedPort": fixed_port}
    controller.search("a")  # builds the index, which the first keystroke should not wait for

    @app.get("/api/state")
    @app.post("/api/<any(answer, undo, import, 'undo-import'):action>")
    def act(action: str | None = None) -> tuple[Json, int]:
        """Do something, and reply with all that the page then shows."""
        if request.args.get("data") != fixed["data"]:
            return {"error": "The server now has other data.", "reload": True}, 409
        window = Window(request.args["window"], request.args.get("opened", 0, type=int))
        with lock:
            controller.refresh()
            try:
                reply, status = _do(action, controller, window) if action else {}, 200
            except ConflictError as conflict:
                reply, status = {"error": str(conflict)}, 409
            return reply | state(controller, window, request.args, top), status

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/open")
    def open_window() -> Json:
        with lock:
            return fixed | {"window": controller.open_window()._asdict()}

    @app.get("/api/search")
    def search() -> Json:
        with lock:
            controller.refresh()
            found = controller.search(request.args["text"])
            return {"found": [item_json(controller, view) for view in found]}

    return app


def _do(action: str, controller: Controller, window: Window) -> Json:
    """Do what the request's body says, and return what the page needs besides its state."""
    if action == "import":
        own = read_own_ratings(request.get_data(), controller.dataset, request.args["name"])
        merged = controller.import_ratings(own.ratings, window, "overwrite" in request.args)
        return {"report": import_report(controller, own, merged)}
    match action, request.json:
        case "answer", {
            "item": str(item),
            "said": int() | float() | "skipped" | "dismissed" | "removed" as said,
            "version": int(version),
            **rest,
        }:
            accepted = "batch" in rest and not isinstance(said, str)  # a doubtful row of an import
            batch = _number(rest["batch"]) if accepted else None
            controller.answer(item, said, version, window, batch)
        case "undo", {"item": str(item), "number": number}:
            return {"undone": item_json(controller, controller.undo(item, _number(number), window))}
        case "undo-import", {"batch": number}:
            controller.undo_import(_number(number))
        case _:
            raise InputError(f"the request to {action} lacks a field, or has one of the wrong type")
    return {}


def _number(given: object) -> int:
    """The number of an answer or an import, if SQLite can hold it."""
    if not isinstance(given, int) or not 0 < given < 2**63:
        raise InputError(f"answers and imports have positive whole numbers, not {given!r}")
    return given


def _refuse_other_sites() -> None:
    origin = f"{request.scheme}://{request.host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    following_a_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    ours = site in ("same-origin", "none") or following_a_link
    if not ours or request.headers.get("Origin", origin) != origin:
        abort(403, "Requests made by other sites are refused.")
    # A form on another site cannot send these types, even from a browser that names no origin.
    types = ("application/json", "application/octet-stream")
    if request.method == "POST" and request.mimetype not in types:
        abort(415, "Send JSON.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
