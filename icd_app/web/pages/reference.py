"""The API's documentation, drawn from its OpenAPI description."""

from fastapi import APIRouter, Request, Response

from icd_app.web.rendering import render

router = APIRouter()


@router.get("/docs")
def reference(request: Request) -> Response:
    return render(request, "reference", api=request.app.openapi())
