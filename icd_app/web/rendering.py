"""The templates, and the small conversions that they use."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote as quote_path
from uuid import uuid4

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from flows.launch import run_url
from icd_app.web.highlights import passages, quote
from icd_app.web.messages import in_console_words
from icd_app.web.visitor import browser_secret, csrf_token
from icd_service.names import counted
from infra.settings import settings


@dataclass(frozen=True)
class Paging:
    page: Annotated[int, Query(ge=1, le=10**7)] = 1

    @property
    def size(self) -> int:
        return 50

    @property
    def window(self) -> tuple[int, int]:
        """A limit and an offset. The one row over the page's size shows that another page follows."""
        return self.size + 1, (self.page - 1) * self.size


Page = Annotated[Paging, Depends()]


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    account = getattr(request.state, "account", None)
    shared = {"request": request, "account": account, "csrf": csrf_token(browser_secret(request))}
    shared["admin"] = account is not None and account.role == "admin"
    return HTMLResponse(_templates.get_template(f"{template}.html").render(shared | values), status)


def go_to(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def go_to_coder(name: str, ending: str = "") -> RedirectResponse:
    return go_to(f"/coders/{quote_path(name)}{ending}")


def notice(*lines: str, secret: str = "") -> JSONResponse:
    """The answer to a form that stays on its page. A secret is shown this once."""
    return JSONResponse({"notice": "\n".join(lines), "secret": secret})


def _verbatim(text: str) -> Markup:
    """Escaped, with carriage returns that HTML's parser would otherwise drop, and so shift the offsets."""
    return Markup(str(escape(text)).replace("\r", "&#13;"))


def _time(moment: datetime) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(
        moment.isoformat(), f"{moment.astimezone(UTC):%d %b %Y, %H:%M} UTC"
    )


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds >= 2 * 86_400:
        return f"{seconds // 86_400:.0f} days"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


_templates = Environment(
    loader=PackageLoader("icd_app.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    counted=counted,
    in_console_words=in_console_words,
    verbatim=_verbatim,
    time=_time,
    duration=_duration,
    thousands="{:,}".format,
    percent="{:.0%}".format,
)
_templates.globals.update(passages=passages, quote=quote, run_url=run_url, settings=settings, nonce=uuid4)
