"""Re-evaluation of live models."""
