"""The service's rules, as plain functions."""
