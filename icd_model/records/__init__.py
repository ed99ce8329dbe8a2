"""The records that every stage passes on: documents, findings and results."""
