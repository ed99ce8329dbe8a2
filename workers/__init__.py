"""Celery workers and the dispatcher that feeds them."""
