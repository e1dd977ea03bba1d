"""The model's routes over one finished analysis, with no pipeline behind them."""

from types import SimpleNamespace

from fastapi import FastAPI
from fastapi.testclient import TestClient

from navtropy.outputs.api import context, model


def model_client(analysis):
    app = FastAPI()
    app.include_router(model.router)
    (site,) = context.Site.__metadata__
    app.dependency_overrides[site.dependency] = lambda: SimpleNamespace(model=analysis)
    return TestClient(app, base_url="http://localhost/sites/shop")
