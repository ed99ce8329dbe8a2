"""ICD-10 coding as a plain library, with no server."""
