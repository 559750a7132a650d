"""Serves one sitting to a browser on this machine."""

import logging
import socket
import threading
from dataclasses import asdict
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from sagrs.errors import InputError, SagrsError
from sagrs.recommend.sitting import Sitting
from sagrs.recommend.web.controls import controls

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HISTORY_SHOWN = 50

Json = dict[str, Any]


def open_server(
    sitting: Sitting, port: int = 0, top: int = 10, thumbs: bool = False
) -> BaseWSGIServer:
    """A server that is listening on loopback; call its `serve_forever`. Port 0 is any free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app = create_app(sitting, top, thumbs)
    try:
        with socket.create_server((LOOPBACK, port)) as listener:
            return make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None


def create_app(sitting: Sitting, top: int = 10, thumbs: bool = False) -> Flask:
    app = Flask(__name__)
    # Naming the hosts defeats a site that points its own name at this machine.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=10_000)
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(SagrsError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    turn = threading.Lock()

    def state() -> Json:
        question = sitting.question()
        return {
            "name": sitting.name,
            "controls": controls(sitting.scale, thumbs),
            "question": question and asdict(question),
            "watch": [asdict(card) for card in sitting.watch_next(top)],
            "taste": [asdict(taste) for taste in sitting.taste(10)],
            "history": [asdict(card) for card in sitting.history(_HISTORY_SHOWN)],
            "rated": len(sitting.ratings),
            "skipped": len(sitting.skipped),
        }

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/state")
    def show() -> Json:
        with turn:
            sitting.refresh()
            return state()

    @app.get("/api/search")
    def search() -> Json:
        with turn:
            return {"found": [asdict(card) for card in sitting.search(request.args["text"], 8)]}

    @app.post("/api/answer")
    def answer() -> Json:
        match request.json:
            case {"item": str(item), "rating": int() | float() | None as rating}:
                with turn:
                    sitting.answer(item, rating)
                    return state()
        raise InputError("an answer needs an item, and a rating or null")

    @app.post("/api/undo")
    def undo() -> Json:
        with turn:
            undone = sitting.undo()
            return state() | {"undone": undone and asdict(undone)}

    return app


def _refuse_other_sites() -> None:
    origin = f"{request.scheme}://{request.host}"
    site = request.headers.get("Sec-Fetch-Site", "none")
    following_a_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    ours = site in ("same-origin", "none") or following_a_link
    if not ours or request.headers.get("Origin", origin) != origin:
        abort(403, "Requests made by other sites are refused.")
    # A form on another site cannot send this type, even from a browser that names no origin.
    if request.method == "POST" and not request.is_json:
        abort(415, "Send JSON.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
