"""What protects a visitor's browser: the headers, the cookie, and the CSRF token that goes with it."""

import hmac

from fastapi import Request, Response

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def browser_secret(request: Request) -> str:
    """A login's secret; before signing in, a random value that only protects the login form."""
    return request.cookies.get(_cookie_name(request), "")


def give_secret(request: Request, response: Response, secret: str) -> None:
    secure = request.url.scheme == "https"
    response.set_cookie(_cookie_name(request), secret, httponly=True, samesite="lax", secure=secure)


def csrf_token(secret: str) -> str:
    return hmac.new(secret.encode(), b"csrf", "sha256").hexdigest()


def _cookie_name(request: Request) -> str:
    # Browsers share cookies between a host's ports, where two homes may be running.
    return f"icdflow{request.url.port or ''}"
