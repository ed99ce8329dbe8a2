"""How review is going, for whoever leads it."""

from fastapi import APIRouter, Request, Response

from icd_app.web.gate import Database, Within, Words
from icd_app.web.plots import daily_plot
from icd_app.web.rendering import render
from icd_service.coders.registry import find_coder, list_coders
from icd_service.review.dashboard import dashboard

router = APIRouter()


@router.get("/dashboard")
def show(request: Request, session: Database, reach: Within, coder: Words = "") -> Response:
    if coder:
        reach.check_coders(session, [coder])
    board = dashboard(session, reach, find_coder(session, coder).id if coder else None)
    return render(
        request,
        "dashboard",
        board=board,
        coded=daily_plot(board.days, board.coded, "Coded"),
        reviewed=daily_plot(board.days, board.reviewed, "Reviewed"),
        coders=list_coders(session, reach),
        chosen=coder,
    )
