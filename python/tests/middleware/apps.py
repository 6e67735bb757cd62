"""One application in several frameworks: `apps.py NAME PORT`. It runs in a folder that has the
manual's recipes, with or without their guard."""

import sys

sys.path[0] = "."
name, port = sys.argv[1], int(sys.argv[2])


def run_wsgi(app):
    from gunicorn.app.base import BaseApplication

    class Server(BaseApplication):
        def load_config(self):
            for key, value in {"bind": f"127.0.0.1:{port}", "loglevel": "error"}.items():
                self.cfg.set(key, value)

        def load(self):
            return app

    Server().run()


if name == "flask":
    import flask
    from app import app

    @app.route("/", defaults={"path": ""}, methods=["GET", "POST", "PUT"])
    @app.route("/<path:path>", methods=["GET", "POST", "PUT"])
    def echo(path):
        if path.startswith("admin") and not flask.request.authorization:
            return "", 401
        return iter([path.encode(), flask.request.get_data()]), {"Set-Cookie": "a=1"}

    run_wsgi(app)
elif name == "django":
    from django.conf import settings
    from django.http import HttpResponse, StreamingHttpResponse
    from django.urls import re_path

    def view(request):
        if request.path.startswith("/admin") and "Authorization" not in request.headers:
            return HttpResponse(status=401)
        return StreamingHttpResponse([request.get_full_path(), request.body])

    urlpatterns = [re_path("", view)]
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
    from wsgi import application

    run_wsgi(application)
else:
    import uvicorn
    from fastapi import Request, Response, WebSocket
    from fastapi.responses import StreamingResponse
    from main import app

    @app.websocket("/cart/live")
    async def live(socket: WebSocket):
        await socket.accept()
        await socket.send_text(await socket.receive_text())

    @app.api_route("/{path:path}", methods=["GET", "POST", "PUT", "HEAD"])
    async def answer(path: str, request: Request):
        if path.startswith("admin") and "authorization" not in request.headers:
            return Response(status_code=401)
        return StreamingResponse([path.encode(), await request.body()])

    uvicorn.run(app, port=port, log_level="error")
