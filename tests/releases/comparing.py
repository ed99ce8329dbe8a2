from typing import Any


def within(now: Any, then: Any) -> Any:
    """What there is now, less the fields that the release did not have."""
    if isinstance(then, dict):
        return {key: within(now[key], value) for key, value in then.items()}
    return [within(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now
