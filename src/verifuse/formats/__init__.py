"""Other tools' formats: mappings and schemas."""
