"""FastAPI's own limit: a route that looks at nothing and answers a constant."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/bare")
async def bare():
    return {"label": "benign"}
