"""Settings, tables, the object store and the local stack."""
