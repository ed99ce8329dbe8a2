"""From a model's mentions to findings: what this patient has."""
