"""The register of entities: record ids and keys that last from run to run."""
