"""Typed access to what the app holds for its handlers."""

from sanic import Request

from nmtserve_frontend.core.service import Service
from nmtserve_frontend.store.database import Database


def service(request: Request) -> Service:
    app_service: Service = request.app.ctx.service
    return app_service


def database(request: Request) -> Database:
    app_database: Database = request.app.ctx.database
    return app_database
